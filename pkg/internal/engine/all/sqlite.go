package all

import (
	"context"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/demo"
	"warehouse-mcp/pkg/demo/sqlitefile"
	"warehouse-mcp/pkg/internal/engine"
	sqlitebackend "warehouse-mcp/pkg/internal/engine/sqlite"
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
)

var sqliteEngine = entry{dialect: sqlitedialect.Dialect{}, open: openSQLite, writeDemo: writeSQLiteDemo}

func openSQLite(c config.Connection, _ func(string) string) (engine.Backend, error) {
	return sqlitebackend.New(sqlitebackend.Options{Path: c.Path, MaxConnections: c.MaxConnections})
}

func writeSQLiteDemo(ctx context.Context, name, path string) error {
	return sqlitefile.Write(ctx, demo.Tables(name), path)
}
