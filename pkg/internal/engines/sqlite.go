package engines

import (
	"context"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/demo"
	"warehouse-mcp/pkg/demo/sqlitefile"
	"warehouse-mcp/pkg/internal/backend"
	sqlitebackend "warehouse-mcp/pkg/internal/backend/sqlite"
	sqlitedialect "warehouse-mcp/pkg/internal/dialect/sqlite"
)

var sqliteEngine = engine{dialect: sqlitedialect.Dialect{}, open: openSQLite, writeDemo: writeSQLiteDemo}

func openSQLite(c config.Connection, _ func(string) string) (backend.Backend, error) {
	return sqlitebackend.New(sqlitebackend.Options{Path: c.Path, MaxConnections: c.MaxConnections})
}

func writeSQLiteDemo(ctx context.Context, name, path string) error {
	return sqlitefile.Write(ctx, demo.Tables(name), path)
}
