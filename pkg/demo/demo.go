// Package demo owns the built-in sample warehouses: their configurations, and
// their synthetic data, which is generated from a fixed seed.
package demo

import (
	"embed"
	"maps"
	"slices"
)

//go:embed configs
var configs embed.FS

// generators makes each demo's tables.
var generators = map[string]func() []Table{
	"shop":      shop,
	"wikipedia": wikipedia,
}

// Names lists the demos.
func Names() []string { return slices.Sorted(maps.Keys(generators)) }

// Config returns a demo's configuration file, if there is such a demo.
func Config(name string) ([]byte, bool) {
	text, err := configs.ReadFile("configs/" + name + ".yaml")
	return text, err == nil
}
