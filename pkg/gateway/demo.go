package gateway

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/duckdb/duckdb-go/v2"

	"warehouse-mcp/pkg/demo"
)

// demoFile writes a demo's data to a file that lasts until Close.
func (g *Gateway) demoFile(ctx context.Context, e engine, name string) (string, error) {
	dir, err := os.MkdirTemp("", "warehouse-mcp-demo-")
	if err != nil {
		return "", err
	}
	g.cleanUp = append(g.cleanUp, func() { _ = os.RemoveAll(dir) })
	path := filepath.Join(dir, name+".db")
	return path, e.writeDemo(ctx, name, path)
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
