// Package all owns the list of engines. It is the only package that imports them.
package all

import (
	"context"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/bigquery"
	"warehouse-mcp/pkg/internal/engine/duckdb"
	"warehouse-mcp/pkg/internal/engine/mysql"
	"warehouse-mcp/pkg/internal/engine/postgres"
	"warehouse-mcp/pkg/internal/engine/sqlite"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// engines has a line for each kind of connection in config/connections.go.
var engines = []engine.Descriptor{
	bigquery.Descriptor,
	duckdb.Descriptor,
	mysql.Descriptor,
	postgres.Descriptor,
	sqlite.Descriptor,
}

// Descriptor returns a kind's engine. An unknown kind has the zero descriptor, which opens nothing.
func Descriptor(kind config.Kind) engine.Descriptor {
	for _, descriptor := range engines {
		if descriptor.Kind == kind {
			return descriptor
		}
	}
	return engine.Descriptor{}
}

// Dialect returns the SQL dialect of a kind of warehouse.
func Dialect(kind config.Kind) dialect.Dialect { return Descriptor(kind).Dialect }

// Open makes a connection's backend without connecting. See engine.Descriptor.Open.
func Open(ctx context.Context, c config.Connection, getenv func(string) string) (engine.Backend, error) {
	return Descriptor(c.Kind).Open(ctx, c, getenv)
}
