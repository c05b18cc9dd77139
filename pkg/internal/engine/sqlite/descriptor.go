package sqlite

import (
	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/demo/sqlitefile"
	"warehouse-mcp/pkg/internal/engine"
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
)

// Descriptor is SQLite's entry in the list of engines.
var Descriptor = engine.Descriptor{
	Kind:       config.SQLite,
	System:     "sqlite",
	Dialect:    sqlitedialect.Dialect{},
	NewBackend: newBackend,
	WriteDemo:  sqlitefile.Write,
}

func newBackend(c config.Connection, _ func(string) string) (engine.Backend, error) {
	return New(Options{Path: c.Path, MaxConnections: c.MaxConnections})
}
