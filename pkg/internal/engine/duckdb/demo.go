package duckdb

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"

	"github.com/duckdb/duckdb-go/v2"

	"warehouse-mcp/pkg/demo"
)

// writeDemo loads each table through a CSV file beside path.
func writeDemo(ctx context.Context, tables []demo.Table, path string) (err error) {
	connector, err := duckdb.NewConnector(path, nil)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer func() { err = errors.Join(err, db.Close()) }()
	for _, table := range tables {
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
