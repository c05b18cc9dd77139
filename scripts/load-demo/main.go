// Command load-demo copies a demo's synthetic data into a warehouse of your own.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"warehouse-mcp/pkg/demo"
	"warehouse-mcp/pkg/demo/sqlitefile"
)

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "load-demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	name := flag.String("demo", "wikipedia", "the demo to load: "+strings.Join(demo.Names(), " or "))
	dsnEnv := flag.String("postgres-dsn-env", "",
		"the `VARIABLE` that holds the connection string of a Postgres login that may create tables and roles")
	mysqlDSNEnv := flag.String("mysql-dsn-env", "",
		"the `VARIABLE` that holds the connection string of a MySQL or MariaDB login that may create tables and users")
	login := flag.String("login", "warehouse_reader",
		"the SELECT-only Postgres or MySQL login to make; its password is $"+passwordVariable+", or else random")
	sqliteFile := flag.String("sqlite", "", "the SQLite `FILE` to make")
	bigQuery := flag.String("bigquery", "", "the BigQuery `PROJECT.DATASET` to fill, which must exist")
	endpoint := flag.String("bigquery-endpoint", "", "the `URL` of the BigQuery API, if not Google's own; an http one gets no credentials")
	flag.Parse()
	tables := demo.Tables(*name)
	switch {
	case tables == nil:
		return fmt.Errorf("there is no demo %q; the demos are: %s", *name, strings.Join(demo.Names(), ", "))
	case *dsnEnv != "":
		return loadPostgres(ctx, tables, *dsnEnv, *login)
	case *mysqlDSNEnv != "":
		return loadMySQL(ctx, tables, *mysqlDSNEnv, *login)
	case *sqliteFile != "":
		return sqlitefile.Write(ctx, tables, *sqliteFile)
	case *bigQuery != "":
		return loadBigQuery(ctx, tables, *bigQuery, *endpoint)
	}
	return errors.New("say where to load it; see -help")
}
