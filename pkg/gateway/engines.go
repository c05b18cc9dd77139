package gateway

import (
	"context"
	"fmt"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/backend"
	duckdbbackend "warehouse-mcp/pkg/internal/backend/duckdb"
	postgresbackend "warehouse-mcp/pkg/internal/backend/postgres"
	"warehouse-mcp/pkg/internal/dialect"
	duckdbdialect "warehouse-mcp/pkg/internal/dialect/duckdb"
	postgresdialect "warehouse-mcp/pkg/internal/dialect/postgres"
	"warehouse-mcp/pkg/internal/query"
)

// engine is all that the gateway knows of one kind of warehouse.
type engine struct {
	dialect dialect.Dialect
	open    func(c config.Connection, getenv func(string) string) (backend.Backend, error)
	// writeDemo is set for an engine that holds a built-in demo in a file.
	writeDemo func(ctx context.Context, demo, path string) error
}

var engines = map[config.Kind]engine{
	config.Postgres: {dialect: postgresdialect.Dialect{}, open: openPostgres},
	config.DuckDB:   {dialect: duckdbdialect.Dialect{}, open: openDuckDB, writeDemo: writeDuckDBDemo},
}

func openPostgres(c config.Connection, getenv func(string) string) (backend.Backend, error) {
	dsn := strings.TrimSpace(getenv(c.DSNEnv))
	if dsn == "" {
		return nil, fmt.Errorf("the variable %s is not set; it must hold a Postgres connection string", c.DSNEnv)
	}
	return postgresbackend.New(postgresbackend.Options{DSN: dsn, MaxConnections: c.MaxConnections})
}

func openDuckDB(c config.Connection, _ func(string) string) (backend.Backend, error) {
	return duckdbbackend.New(duckdbbackend.Options{Path: c.Path, MemoryLimitMB: c.MemoryLimitMB, MaxConnections: c.MaxConnections})
}

func (g *Gateway) openWarehouse(ctx context.Context, c config.Connection) (*query.Warehouse, error) {
	e := engines[c.Kind]
	if c.Demo != "" {
		var err error
		if c.Path, err = g.demoFile(ctx, e, c.Demo); err != nil {
			return nil, fmt.Errorf("cannot write the demo's data: %w", err)
		}
	}
	b, err := e.open(c, g.options.Getenv)
	if err != nil {
		return nil, err
	}
	g.cleanUp = append(g.cleanUp, b.Close)
	return query.NewWarehouse(e.dialect, b), nil
}
