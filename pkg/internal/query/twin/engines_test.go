package twin

import (
	"context"
	"database/sql"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/edge/tools"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/all"
	"warehouse-mcp/pkg/internal/limits/admission"
	"warehouse-mcp/pkg/internal/limits/budget"
	"warehouse-mcp/pkg/internal/observe/audit"
	"warehouse-mcp/pkg/internal/observe/telemetry"
	"warehouse-mcp/pkg/internal/query"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

var (
	postgres testenv.SharedPostgres
	errorLog = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
)

func TestMain(m *testing.M) {
	defer postgres.Close()
	defer mariaDB.Close()
	defer mySQL.Close()
	m.Run()
}

// loader replaces all that one database holds by running a script. It returns
// the `connection` that reaches it, and the name that its driver opens, which is also $DSN.
type loader func(script string) (connection, dsn string)

// directDB is a database that is asked without the gateway.
type directDB struct {
	*sql.DB
	// name is what ownDatabase stands for.
	name string
	// askAgain is for a server that is known to answer one query in more ways than one.
	askAgain func(planner, query string) []reply
}

// viewer makes the third database, which is one for each tenant. Close it before making that tenant's next.
type viewer func(of tenant, script string) directDB

type testEngine struct {
	name string
	kind config.Kind
	engineSQL
	storage
	// planners are endings of the DSN, one of which each world takes.
	planners []string
	database func(t *testing.T) loader
	viewer   func(t *testing.T) viewer
	// asFiles serves each table from data files, which no view can replace.
	asFiles bool
	// sharesDialect is set if another server has the same one. That reads SQL which only the other takes, and
	// follows no names where the two might differ.
	sharesDialect bool
}

var testedEngines = []testEngine{
	{name: "postgres", kind: config.Postgres, engineSQL: postgresSQL, planners: plannerSettings, database: inPostgres, viewer: viewInPostgres},
	{name: "duckdb", kind: config.DuckDB, engineSQL: duckDBSQL(), database: inFile(duckDBSettings, "duckdb"), viewer: viewInDuckDB},
	{name: "files", kind: config.DuckDB, engineSQL: duckDBSQL(), database: inLake, viewer: viewInDuckDB, asFiles: true},
	onMariaDB, onMySQL,
	{name: "sqlite", kind: config.SQLite, engineSQL: sqliteSQL(), database: inFile("kind: sqlite, max_connections: 1", directSQLite),
		viewer: viewInSQLite},
}

func (e testEngine) plannerOf(w world) string {
	if e.planners == nil {
		return ""
	}
	return e.planners[w.Planner%len(e.planners)]
}

func inPostgres(t *testing.T) loader {
	server := postgres.Get(t)
	dsn := server.CreateDatabase(t)
	return func(script string) (string, string) {
		server.Exec(t, dsn, "DROP SCHEMA public CASCADE; CREATE SCHEMA public;"+script)
		// Tables that were never analysed seem large, and compiling their plans takes seconds.
		return "{kind: postgres, dsn_env: DSN}", dsn + "&jit=off"
	}
}

func viewInPostgres(t *testing.T) viewer {
	fills := map[tenant]loader{}
	return func(of tenant, script string) directDB {
		if fills[of] == nil {
			fills[of] = inPostgres(t)
		}
		_, dsn := fills[of](script)
		return directDB{DB: must(sql.Open("pgx", dsn+"&default_query_exec_mode=exec"))}
	}
}

// viewInDuckDB has no optimizer. That halves the cost, and the answers owe nothing to the rewrites that the twins' go through.
func viewInDuckDB(*testing.T) viewer {
	return func(_ tenant, script string) directDB {
		return directDB{DB: filled("duckdb", ":memory:", script+"PRAGMA disable_optimizer;")}
	}
}

func viewInSQLite(*testing.T) viewer {
	addSQLiteFunctions()
	return func(_ tenant, script string) directDB { return directDB{DB: filled(directSQLite, ":memory:", script)} }
}

// plannerSettings make Postgres choose, for small tables, the plans that it would for large ones. Parallel ones are slow to start.
var plannerSettings = append(slices.Repeat([]string{
	"", "", "&enable_seqscan=off", "&enable_nestloop=off", "&enable_nestloop=off&enable_hashjoin=off&enable_hashagg=off",
	"&enable_hashjoin=off&enable_mergejoin=off&random_page_cost=0.1", "&plan_cache_mode=force_generic_plan",
	"&plan_cache_mode=force_generic_plan&enable_seqscan=off&enable_indexscan=off",
}, 5), "&parallel_setup_cost=0&parallel_tuple_cost=0&min_parallel_table_scan_size=0&max_parallel_workers_per_gather=1")

// duckDBSettings leave memory for one thread only. A second costs more than it saves on tables this small.
const duckDBSettings = "kind: duckdb, max_connections: 1, memory_limit_mb: 350"

func inFile(settings, driver string) func(t *testing.T) loader {
	return func(t *testing.T) loader {
		path := filepath.Join(t.TempDir(), "data.db")
		return func(script string) (string, string) {
			check(os.RemoveAll(path))
			check(filled(driver, path, script).Close())
			return "{" + settings + ", path: " + path + "}", path
		}
	}
}

// quickSettings spare a small database threads, large blocks and waits for the disk.
var quickSettings = map[string]string{"duckdb": "?threads=1&default_block_size=16384", directSQLite: "?_sync=off"}

// filled opens a file, or :memory:, and runs a script in it.
func filled(driver, path, script string) *sql.DB {
	db := must(sql.Open(driver, path+quickSettings[driver]))
	db.SetMaxOpenConns(1)
	must(db.Exec("BEGIN;" + script + "COMMIT;"))
	return db
}

// testDatabases holds an engine's three databases: the twins, and the role's view of them.
type testDatabases struct {
	testEngine
	dialect dialect.Dialect
	// wrap, if set, stands between the gateway and a twin.
	wrap func(engine.Backend) engine.Backend
	// beforeCall, if set, may tamper with a gateway.
	beforeCall func(gateway)
	// editPolicy, if set, changes the policy that the gateways get.
	editPolicy func(string) string
	twins      [2]loader
	view       viewer
	file       string
}

func newTestDatabases(t *testing.T, e testEngine) *testDatabases {
	return &testDatabases{
		testEngine: e, dialect: all.Dialect(e.kind), twins: [2]loader{e.database(t), e.database(t)}, view: e.viewer(t),
		file: filepath.Join(t.TempDir(), "config.yaml"),
	}
}

type openTwin struct {
	engine.Backend
	name string
}

// open fills a database and connects to it.
func (b *testDatabases) open(ctx context.Context, fill loader, script string, w world) (*config.Config, openTwin) {
	connection, dsn := fill(script)
	policy := w.Config
	dsn += b.plannerOf(w)
	getenv := func(string) string { return dsn }
	if b.editPolicy != nil {
		policy = b.editPolicy(policy)
	}
	if b.asFiles {
		policy = withFiles(policy, dsn)
	}
	check(os.WriteFile(b.file, []byte("connection: "+connection+"\n"+policy), 0o600))
	cfg := must(config.Load(b.file, getenv))
	return cfg, openTwin{must(all.Open(ctx, cfg.Connections[0], getenv)), testenv.MySQLDatabase(dsn)}
}

// gateway is the query service in front of a twin, with the keys that call it.
type gateway struct {
	*query.Service
	tools *tools.Server
	// calls is by place in apiKeys.
	calls []query.Call
	// ran is the last query that reached the twin.
	ran     *engine.Query
	metrics *telemetry.Metrics
	// database is what ownDatabase stands for.
	database string
}

func (b *testDatabases) serve(ctx context.Context, cfg *config.Config, twin openTwin, log *audit.Log) gateway {
	if b.wrap != nil {
		twin.Backend = b.wrap(twin.Backend)
	}
	g := gateway{ran: &engine.Query{}, metrics: telemetry.New(), database: twin.name}
	warehouse := query.NewWarehouse(withMarkedBarrier{b.dialect}, recorder{twin.Backend, g.ran})
	service := must(query.New(query.Options{
		Config: cfg, Warehouses: map[string]*query.Warehouse{"default": warehouse}, Salt: salt,
		Calls: &admission.Calls{}, Budgets: &budget.Ledger{}, Audit: log, Metrics: g.metrics, Log: errorLog,
	}))
	for _, reason := range must(service.Connect(ctx)) {
		panic(reason)
	}
	g.Service = service
	if service.Connections()[0].DatasetsOffline > 0 {
		panic(g.bound().Err())
	}
	keyring := must(auth.NewKeyring(cfg))
	for key := range apiKeys {
		g.calls = append(g.calls, query.Call{Caller: must(keyring.AuthenticateName(keyName(key), time.Now())), Tool: "twin"})
	}
	g.tools = tools.New(cfg, service, "twin", errorLog)
	return g
}

func discardingAudit() *audit.Log { return must(audit.Open("", io.Discard, audit.Process{})) }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
