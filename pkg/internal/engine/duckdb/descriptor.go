package duckdb

import (
	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	duckdbdialect "warehouse-mcp/pkg/internal/engine/duckdb/dialect"
)

// Descriptor is DuckDB's entry in the list of engines.
var Descriptor = engine.Descriptor{
	Kind:       config.DuckDB,
	Dialect:    duckdbdialect.Dialect{},
	NewBackend: newBackend,
	WriteDemo:  writeDemo,
}

func newBackend(c config.Connection, _ func(string) string) (engine.Backend, error) {
	return New(Options{Path: c.Path, MemoryLimitMB: c.MemoryLimitMB, MaxConnections: c.MaxConnections})
}
