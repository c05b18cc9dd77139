package harness

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"warehouse-mcp/integration/testenv"
)

// Engine is a kind of warehouse, and a way to reach it, that a test can fill with SQL.
type Engine struct {
	// Name is the subtest's, and kind the configuration's.
	Name, Kind string
	// NewFile writes a database file, where the engine has one.
	NewFile func(t testing.TB, script string) string
	// Flavor is set for MariaDB and MySQL.
	Flavor testenv.Flavor
	// pooled puts PgBouncer in front of Postgres.
	pooled bool
	create func(t testing.TB, e Engine, script string) Database
}

// The engines, and the groups of them that tests run on.
var (
	Postgres  = Engine{Name: "postgres", Kind: "postgres", create: createOnPostgres}
	PgBouncer = Engine{Name: "pgbouncer", Kind: "postgres", create: createOnPostgres, pooled: true}
	DuckDB    = Engine{Name: "duckdb", Kind: "duckdb", create: createFile, NewFile: DuckDBFile}
	SQLite    = Engine{Name: "sqlite", Kind: "sqlite", create: createFile, NewFile: SQLiteFile}
	BigQuery  = Engine{Name: "bigquery", Kind: "bigquery", create: createOnStandIn}
	MariaDB   = Engine{Name: "mariadb", Kind: "mysql", create: createOnMySQL, Flavor: testenv.MariaDB}
	MySQL     = Engine{Name: "mysql", Kind: "mysql", create: createOnMySQL, Flavor: testenv.MySQL}

	// LocalEngines leaves out BigQuery, which spells much SQL otherwise. So do MariaDB and MySQL, which WithMySQL adds to a group.
	LocalEngines             = []Engine{Postgres, DuckDB, SQLite}
	AllEngines               = []Engine{Postgres, DuckDB, SQLite, BigQuery}
	FileEngines              = []Engine{DuckDB, SQLite}
	PostgresAndPgBouncer     = []Engine{Postgres, PgBouncer}
	LocalEnginesAndPgBouncer = []Engine{Postgres, PgBouncer, DuckDB, SQLite}
	MariaDBAndMySQL          = []Engine{MariaDB, MySQL}
)

// WithMySQL returns the engines, and then MariaDB and MySQL.
func WithMySQL(engines []Engine) []Engine { return slices.Concat(engines, MariaDBAndMySQL) }

// OnEach runs a subtest for each engine.
func OnEach(t *testing.T, engines []Engine, test func(t *testing.T, e Engine)) {
	for _, e := range engines {
		t.Run(e.Name, func(t *testing.T) { test(t, e) })
	}
}

// Load runs a script in a new database.
func (e Engine) Load(t testing.TB, script string) Database {
	t.Helper()
	return e.create(t, e, script)
}

// Serve loads script and serves it under config, which has no `connection`.
func (e Engine) Serve(t testing.TB, script, config string) *Gateway {
	t.Helper()
	return e.Load(t, script).Serve(t, config).Gateway
}

// Database is a filled warehouse.
type Database struct {
	Engine Engine
	// Settings is the inside of a `connection` value, which needs env.
	Settings string
	Env      []string
	// File is set for DuckDB and SQLite.
	File string
	// Admin connects to Postgres as the owner.
	Admin *pgxpool.Pool
	// Owner does so to MariaDB or MySQL, and Schema is the name of the database there.
	Owner  *sql.DB
	Schema string
}

// Connection is the YAML of a `connection` value that reaches the database.
func (d Database) Connection() string { return "{" + d.Settings + "}" }

// ConfigFile writes config below a first line that gives its `connection`.
func (d Database) ConfigFile(t testing.TB, config string) string {
	t.Helper()
	return WriteFile(t, "config.yaml", "connection: "+d.Connection()+"\n"+strings.TrimPrefix(config, "\n"))
}

// ServedDatabase is a gateway with the database behind it, for tests that watch or change both.
type ServedDatabase struct {
	*Gateway
	Database
}

// Serve takes a configuration that has no `connection`.
func (d Database) Serve(t testing.TB, config string) ServedDatabase {
	t.Helper()
	return ServedDatabase{Serve(t, d.ConfigFile(t, config), d.Env...), d}
}

func createFile(t testing.TB, e Engine, script string) Database {
	t.Helper()
	file := e.NewFile(t, script)
	return Database{Engine: e, File: file, Settings: "kind: " + e.Kind + ", path: " + file}
}

// DuckDBFile runs a script in a new database and returns its path.
func DuckDBFile(t testing.TB, script string) string {
	t.Helper()
	return newDatabaseFile(t, "duckdb", "data.duckdb", "?autoinstall_known_extensions=false", script)
}

// SQLiteFile runs a script in a new database and returns its path.
func SQLiteFile(t testing.TB, script string) string {
	t.Helper()
	return newDatabaseFile(t, "sqlite3", "data.sqlite", "?_sync=0", script)
}

func newDatabaseFile(t testing.TB, driver, name, options, script string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	db := OpenDirect(t, driver, path+options)
	defer db.Close()
	db.Exec(t, script)
	return path
}

func createOnPostgres(t testing.TB, e Engine, script string) Database {
	t.Helper()
	return e.LoadOn(t, SharedPostgres(t), script)
}

// pooledConnections is how many connections PgBouncer has to the server.
const pooledConnections = 16

// LoadOn is Load on a given Postgres server, for a test that stops it.
func (e Engine) LoadOn(t testing.TB, server *testenv.PostgresServer, script string) Database {
	t.Helper()
	return e.fillPostgres(t, server, server.CreateDatabase(t), script)
}

func (e Engine) fillPostgres(t testing.TB, server *testenv.PostgresServer, owner, script string) Database {
	t.Helper()
	server.Exec(t, owner+"&client_encoding=UTF8", script+"; ANALYZE")
	variable, dsn := "TEST_DSN", server.CreateReader(t, owner)
	if e.pooled {
		variable, dsn = "POOLED_DSN", server.PgBouncer(t, dsn, pooledConnections)
	}
	admin := Must(pgxpool.New(context.Background(), owner))
	t.Cleanup(admin.Close)
	return Database{Engine: e, Settings: "kind: postgres, dsn_env: " + variable, Env: []string{variable + "=" + dsn}, Admin: admin}
}

// PostgresWith is Postgres in a database of that encoding and locale.
func PostgresWith(encoding, locale string) Engine {
	create := func(t testing.TB, e Engine, script string) Database {
		server, name := SharedPostgres(t), fmt.Sprint("encoded_", rand.Uint64())
		server.Exec(t, server.DSN("postgres", "postgres"),
			fmt.Sprintf("CREATE DATABASE %s TEMPLATE template0 ENCODING '%s' LOCALE '%s'", name, encoding, locale))
		return e.fillPostgres(t, server, server.DSN("postgres", name), script)
	}
	return Engine{Name: "postgres " + encoding + " " + locale, Kind: "postgres", create: create}
}

// PostgresDatabase runs a script in a new database, and returns the connection
// strings of its owner and of a SELECT-only login.
func PostgresDatabase(t testing.TB, script string) (owner, reader string) {
	t.Helper()
	server := SharedPostgres(t)
	owner = server.CreateDatabase(t)
	server.Exec(t, owner, script)
	return owner, server.CreateReader(t, owner)
}
