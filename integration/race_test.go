//go:build race

package integration

// buildFlags puts the race detector into the programs under test too.
var buildFlags = []string{"-race"}
