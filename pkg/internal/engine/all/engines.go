// Package all owns the choice of a dialect and a backend for a connection.
// It is the only place that knows every engine.
package all

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// entry is all that the gateway knows of one kind of warehouse.
type entry struct {
	dialect dialect.Dialect
	open    func(c config.Connection, getenv func(string) string) (engine.Backend, error)
	// writeDemo is set for an engine that holds a built-in demo in a file.
	writeDemo func(ctx context.Context, demo, path string) error
}

var engines = map[config.Kind]entry{
	config.Postgres: postgresEngine,
	config.DuckDB:   duckDBEngine,
	config.SQLite:   sqliteEngine,
	config.BigQuery: bigQueryEngine,
}

// Dialect returns the SQL of a kind of warehouse.
func Dialect(kind config.Kind) dialect.Dialect { return engines[kind].dialect }

// Open makes a connection's backend without connecting. A demo's data is
// written to a file that lasts until the backend is closed.
func Open(ctx context.Context, c config.Connection, getenv func(string) string) (_ engine.Backend, err error) {
	e := engines[c.Kind]
	if c.Demo == "" {
		return e.open(c, getenv)
	}
	dir, err := os.MkdirTemp("", "warehouse-mcp-demo-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(dir)
		}
	}()
	c.Path = filepath.Join(dir, c.Demo+".db")
	if err := e.writeDemo(ctx, c.Demo, c.Path); err != nil {
		return nil, fmt.Errorf("cannot write the demo's data: %w", err)
	}
	b, err := e.open(c, getenv)
	if err != nil {
		return nil, err
	}
	return demoBackend{b, dir}, nil
}

type demoBackend struct {
	engine.Backend
	dir string
}

func (d demoBackend) Close() {
	d.Backend.Close()
	_ = os.RemoveAll(d.dir)
}
