package integration

import (
	"database/sql"
	"path/filepath"
	"testing"

	_ "github.com/mattn/go-sqlite3"
)

// engine is a kind of warehouse that a test can fill with SQL.
type engine struct {
	name string
	// load runs a script in a new database. It returns the `connection` value
	// that reaches it, and the variables that this needs.
	load func(t testing.TB, script string) (connection string, env []string)
}

var (
	postgresEngine = engine{"postgres", func(t testing.TB, script string) (string, []string) {
		_, reader := postgresDatabase(t, script+"; ANALYZE")
		return "{kind: postgres, dsn_env: TEST_DSN}", []string{"TEST_DSN=" + reader}
	}}
	duckDBEngine = engine{"duckdb", func(t testing.TB, script string) (string, []string) {
		return "{kind: duckdb, path: " + duckDBFile(t, script) + "}", nil
	}}
	sqliteEngine = engine{"sqlite", func(t testing.TB, script string) (string, []string) {
		return "{kind: sqlite, path: " + sqliteFile(t, script) + "}", nil
	}}

	engines = []engine{postgresEngine, duckDBEngine, sqliteEngine}
)

// sqliteFile runs a script in a new database and returns its path.
func sqliteFile(t testing.TB, script string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data.sqlite")
	db := must(sql.Open("sqlite3", path+"?_sync=0"))
	defer db.Close()
	if _, err := db.Exec(script); err != nil {
		t.Fatal(err)
	}
	return path
}

// serve loads script and serves it under config, which has no `connection`.
func (e engine) serve(t testing.TB, script, config string) *server {
	t.Helper()
	connection, env := e.load(t, script)
	return serve(t, writeFile(t, "config.yaml", "connection: "+connection+"\n"+config), env...)
}

func onEachEngine(t *testing.T, test func(t *testing.T, e engine)) {
	for _, e := range engines {
		t.Run(e.name, func(t *testing.T) { test(t, e) })
	}
}
