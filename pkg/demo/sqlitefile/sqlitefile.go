// Package sqlitefile owns the writing of a demo's tables to a SQLite file. It
// stands apart so that package demo links no driver.
package sqlitefile

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "github.com/mattn/go-sqlite3" // the driver

	"warehouse-mcp/pkg/demo"
)

// Write writes tables to a new SQLite file. It replaces no file, and
// leaves none behind if it fails.
func Write(ctx context.Context, tables []demo.Table, path string) (err error) {
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = os.Remove(path)
		}
	}()
	if err := file.Close(); err != nil {
		return err
	}
	db, err := sql.Open("sqlite3", (&url.URL{Scheme: "file", Path: path}).String())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	for _, table := range tables {
		if err := create(ctx, tx, table); err != nil {
			return errors.Join(err, tx.Rollback())
		}
	}
	return tx.Commit()
}

func create(ctx context.Context, tx *sql.Tx, t demo.Table) error {
	if _, err := tx.ExecContext(ctx, t.CreateStatement()); err != nil {
		return err
	}
	// SQLite has no type for either, so times are stored as other engines show them.
	conversions := map[string]string{"BOOLEAN": "? = 'true'", "TIMESTAMP": "replace(?, ' ', 'T')"}
	values := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		if values[i] = conversions[column.Type]; values[i] == "" {
			values[i] = "?"
		}
	}
	insert, err := tx.PrepareContext(ctx, "INSERT INTO "+t.Name+" VALUES ("+strings.Join(values, ", ")+")")
	if err != nil {
		return err
	}
	defer insert.Close()
	arguments := make([]any, len(t.Columns))
	for _, row := range t.Rows {
		for i, text := range row {
			arguments[i] = sql.NullString{String: text, Valid: text != ""}
		}
		if _, err := insert.ExecContext(ctx, arguments...); err != nil {
			return err
		}
	}
	return nil
}
