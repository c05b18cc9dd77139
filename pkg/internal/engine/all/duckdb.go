package all

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"

	"github.com/duckdb/duckdb-go/v2"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/demo"
	"warehouse-mcp/pkg/internal/engine"
	duckdbbackend "warehouse-mcp/pkg/internal/engine/duckdb"
	duckdbdialect "warehouse-mcp/pkg/internal/engine/duckdb/dialect"
)

var duckDBEngine = entry{dialect: duckdbdialect.Dialect{}, open: openDuckDB, writeDemo: writeDuckDBDemo}

func openDuckDB(c config.Connection, _ func(string) string) (engine.Backend, error) {
	return duckdbbackend.New(duckdbbackend.Options{Path: c.Path, MemoryLimitMB: c.MemoryLimitMB, MaxConnections: c.MaxConnections})
}

func writeDuckDBDemo(ctx context.Context, name, path string) (err error) {
	connector, err := duckdb.NewConnector(path, nil)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer func() { err = errors.Join(err, db.Close()) }()
	for _, table := range demo.Tables(name) {
		var rows bytes.Buffer
		file := path + ".csv"
		if err := errors.Join(table.WriteCSV(&rows), os.WriteFile(file, rows.Bytes(), 0o600)); err != nil {
			return err
		}
		load := fmt.Sprintf("%s; COPY %s FROM ? (FORMAT csv, HEADER false, AUTO_DETECT false)", table.CreateStatement(), table.Name)
		if _, err := db.ExecContext(ctx, load, file); err != nil {
			return err
		}
	}
	return nil
}
