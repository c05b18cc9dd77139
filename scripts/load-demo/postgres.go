package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"strconv"

	"github.com/jackc/pgx/v5"

	"warehouse-mcp/pkg/demo"
)

const passwordVariable = "WAREHOUSE_MCP_READER_PASSWORD"

// loadPostgres makes the tables and the login in one transaction, and prints
// the login's connection string. It replaces nothing that is already there.
func loadPostgres(ctx context.Context, tables []demo.Table, dsnEnv, login string) error {
	config, err := pgx.ParseConfig(os.Getenv(dsnEnv))
	if os.Getenv(dsnEnv) == "" || err != nil {
		return fmt.Errorf("the variable %s must hold a Postgres connection string", dsnEnv)
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	password := cmp.Or(os.Getenv(passwordVariable), rand.Text())
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if err := createLogin(ctx, tx, login, password); err != nil {
			return err
		}
		for _, table := range tables {
			if err := copyTable(ctx, tx, table, login); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("nothing was loaded: %w", err)
	}
	// The host is a parameter because it may be a socket's folder.
	where := url.Values{"host": {config.Host}, "port": {strconv.Itoa(int(config.Port))}}
	fmt.Println(&url.URL{Scheme: "postgres", User: url.UserPassword(login, password), Path: "/" + cmp.Or(config.Database, config.User),
		RawQuery: where.Encode()})
	return nil
}

func createLogin(ctx context.Context, tx pgx.Tx, login, password string) error {
	// These statements take no parameters, so the server does the quoting.
	var script string
	err := tx.QueryRow(ctx, `SELECT format('CREATE ROLE %1$I LOGIN PASSWORD %2$L; GRANT USAGE ON SCHEMA %3$I TO %1$I',
		$1::text, $2::text, current_schema())`, login, password).Scan(&script)
	if err == nil {
		_, err = tx.Exec(ctx, script)
	}
	return err
}

func copyTable(ctx context.Context, tx pgx.Tx, table demo.Table, login string) error {
	var rows bytes.Buffer
	if err := table.WriteCSV(&rows); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, table.CreateStatement()); err != nil {
		return err
	}
	if _, err := tx.Conn().PgConn().CopyFrom(ctx, &rows, "COPY "+table.Name+" FROM STDIN (FORMAT csv, ENCODING 'UTF8')"); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, fmt.Sprintf("ANALYZE %[1]s; GRANT SELECT ON %[1]s TO %s", table.Name, pgx.Identifier{login}.Sanitize()))
	return err
}
