package metrictest

import (
	"database/sql"
	"io"
	"os"
	"path/filepath"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"
	_ "github.com/mattn/go-sqlite3"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/gateway"
)

var postgres testenv.SharedPostgres

func TestMain(m *testing.M) {
	defer postgres.Close()
	defer mariaDB.Close()
	defer mySQL.Close()
	m.Run()
}

// loader makes a database by running a script. It returns the `connection` that reaches it, and $DSN.
type loader func(t *testing.T, script string) (connection, dsn string)

type engine struct {
	load loader
	// respell is optional. It rewrites the SQL in a configuration.
	respell func(config string) string
	// shareOfRequests, if set, has a default run send only one in so many.
	shareOfRequests int
}

var engines = map[string]engine{
	"postgres": {load: func(t *testing.T, script string) (string, string) {
		server := postgres.Get(t)
		dsn := server.CreateDatabase(t)
		server.Exec(t, dsn, script+"ANALYZE sales, tickets, lines;")
		// No answer may depend on the session's zone.
		return "{kind: postgres, dsn_env: DSN}", dsn + "&timezone=Pacific/Chatham"
	}},
	// This memory is enough for one thread only. A second costs more than it saves on tables this small.
	"duckdb":  {load: inFile("duckdb", "kind: duckdb, max_connections: 1, memory_limit_mb: 350")},
	"sqlite":  {load: inFile("sqlite3", "kind: sqlite, max_connections: 1")},
	"mariadb": onMySQL(&mariaDB),
	"mysql":   onMySQL(&mySQL),
}

func inFile(driver, settings string) loader {
	return func(t *testing.T, script string) (string, string) {
		path := filepath.Join(t.TempDir(), "data.db")
		db := must(sql.Open(driver, path))
		must(db.Exec("BEGIN;" + script + "COMMIT;"))
		check(db.Close())
		return "{" + settings + ", path: " + path + "}", ""
	}
}

// serve starts a gateway that ends with the test.
func (e engine) serve(t *testing.T, w *world) *gateway.Gateway {
	connection, dsn := e.load(t, w.script())
	settings := w.config()
	if e.respell != nil {
		settings = e.respell(settings)
	}
	getenv := func(name string) string { return map[string]string{"DSN": dsn}[name] }
	path := filepath.Join(t.TempDir(), "config.yaml")
	check(os.WriteFile(path, []byte("connection: "+connection+"\n"+settings), 0o600))
	cfg, err := config.Load(path, getenv)
	if err != nil {
		t.Fatal(err)
	}
	g := must(gateway.New(t.Context(), cfg, gateway.Options{Getenv: getenv, Stderr: io.Discard}))
	t.Cleanup(func() { check(g.Close()) })
	return g
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
