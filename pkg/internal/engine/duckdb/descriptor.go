package duckdb

import (
	"cmp"
	"path/filepath"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	duckdbdialect "warehouse-mcp/pkg/internal/engine/duckdb/dialect"
)

// Descriptor is DuckDB's entry in the list of engines.
var Descriptor = engine.Descriptor{
	Kind:        config.DuckDB,
	System:      "duckdb",
	Dialect:     duckdbdialect.Dialect{},
	NewBackend:  newBackend,
	WriteDemo:   writeDemo,
	LockedFiles: lockedFiles,
}

func newBackend(c config.Connection, _ func(string) string) (engine.Backend, error) {
	return New(Options{
		Path: c.Path, Attach: c.Attach, AllowedPaths: c.AllowedPaths, WorkingFolder: filepath.Dir(cmp.Or(c.Path, c.At.File)),
		MemoryLimitMB: c.MemoryLimitMB, MaxConnections: c.MaxConnections,
	})
}

func lockedFiles(c config.Connection) (paths []string) {
	for _, path := range (Options{Path: c.Path, Attach: c.Attach}).DatabaseFiles() {
		paths = append(paths, path, path+childEngine.LogSuffix)
	}
	return paths
}
