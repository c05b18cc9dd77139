package twin

import (
	"context"
	"database/sql"
	"fmt"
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
	m.Run()
}

// loader replaces all that one database holds by running a script. It returns
// the `connection` that reaches it, and the name that its driver opens, which is also $DSN.
type loader func(script string) (connection, dsn string)

type testEngine struct {
	kind   config.Kind
	driver string
	engineSQL
	database func(t *testing.T) loader
	// asFiles serves each table from data files, which no view can replace.
	asFiles bool
}

func (e testEngine) name() string {
	if e.asFiles {
		return "files"
	}
	return string(e.kind)
}

// engineSQL holds formats of SQL that differs between engines.
type engineSQL struct {
	dateLiteral, earlierDate string
	// failingCall gets a positive and a code, and fails if one is not.
	failingCall string
	// recursesUnasked is set if a UNION that names its own CTE is recursive even without that keyword.
	recursesUnasked bool
	// barrier ends a query, so that no predicate is moved into it.
	barrier string
	// computesViewsFirst is set if a view's columns are computed before a row filter that becomes a join. That is outside the promises.
	computesViewsFirst bool
}

func standardSQL(computesViewsFirst bool) engineSQL {
	return engineSQL{"DATE %s", "DATE %s - INTERVAL '3 days'", "CAST(floor(ln(%[1]s)) AS INTEGER)", false, "OFFSET 0", computesViewsFirst}
}

var testedEngines = []testEngine{
	{config.Postgres, "pgx", standardSQL(false), func(t *testing.T) loader {
		server := postgres.Get(t)
		dsn := server.CreateDatabase(t)
		return func(script string) (string, string) {
			server.Exec(t, dsn, "DROP SCHEMA public CASCADE; CREATE SCHEMA public;"+script)
			// Tables that were never analysed seem large, and compiling their plans takes seconds.
			return "{kind: postgres, dsn_env: DSN}", dsn + "&jit=off"
		}
	}, false},
	{config.DuckDB, "duckdb", standardSQL(true), inFile(duckDBSettings, "duckdb"), false},
	{config.DuckDB, "duckdb", standardSQL(true), inLake, true},
	{config.SQLite, directSQLite, engineSQL{"(%s)", "date(%s, '-3 days')", "length(json(%[2]s))", true, "LIMIT -1 OFFSET 0", false},
		inFile("kind: sqlite, max_connections: 1", directSQLite), false},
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
	// view makes the third database, which is one for each tenant. Close it before making that tenant's next.
	view func(t tenant, script string) *sql.DB
	file string
}

func newTestDatabases(t *testing.T, e testEngine) *testDatabases {
	view := func(_ tenant, script string) *sql.DB { return filled(e.driver, ":memory:", script) }
	if e.kind == config.DuckDB {
		// That halves the cost, and the answers owe nothing to the rewrites that the twins' go through.
		view = func(_ tenant, script string) *sql.DB {
			return filled(e.driver, ":memory:", script+"PRAGMA disable_optimizer;")
		}
	}
	if e.kind == config.SQLite {
		addSQLiteFunctions()
	}
	if e.kind == config.Postgres {
		fills := map[tenant]loader{}
		view = func(of tenant, script string) *sql.DB {
			if fills[of] == nil {
				fills[of] = e.database(t)
			}
			_, dsn := fills[of](script)
			return must(sql.Open(e.driver, dsn+"&default_query_exec_mode=exec"))
		}
	}
	return &testDatabases{
		testEngine: e, dialect: all.Dialect(e.kind), twins: [2]loader{e.database(t), e.database(t)}, view: view,
		file: filepath.Join(t.TempDir(), "config.yaml"),
	}
}

// open fills a database and connects to it.
func (b *testDatabases) open(ctx context.Context, fill loader, script string, w world) (*config.Config, engine.Backend) {
	connection, dsn := fill(script)
	policy := w.Config
	if b.kind == config.Postgres {
		dsn += plannerSettings[w.Planner%len(plannerSettings)]
	}
	getenv := func(string) string { return dsn }
	if b.editPolicy != nil {
		policy = b.editPolicy(policy)
	}
	if b.asFiles {
		policy = withFiles(policy, dsn)
	}
	check(os.WriteFile(b.file, []byte("connection: "+connection+"\n"+policy), 0o600))
	cfg := must(config.Load(b.file, getenv))
	return cfg, must(all.Open(ctx, cfg.Connections[0], getenv))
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
}

func (b *testDatabases) serve(ctx context.Context, cfg *config.Config, twin engine.Backend, log *audit.Log) gateway {
	if b.wrap != nil {
		twin = b.wrap(twin)
	}
	g := gateway{ran: &engine.Query{}, metrics: telemetry.New()}
	warehouse := query.NewWarehouse(withMarkedBarrier{b.dialect}, recorder{twin, g.ran})
	service := must(query.New(query.Options{
		Config: cfg, Warehouses: map[string]*query.Warehouse{"default": warehouse}, Salt: salt,
		Calls: &admission.Calls{}, Budgets: &budget.Ledger{}, Audit: log, Metrics: g.metrics, Log: errorLog,
	}))
	for _, reason := range must(service.Connect(ctx)) {
		panic(reason)
	}
	if offline := service.Connections()[0].DatasetsOffline; offline > 0 {
		panic(fmt.Sprint(offline, " datasets are offline"))
	}
	keyring := must(auth.NewKeyring(cfg))
	for key := range apiKeys {
		g.calls = append(g.calls, query.Call{Caller: must(keyring.AuthenticateName(keyName(key), time.Now())), Tool: "twin"})
	}
	g.Service, g.tools = service, tools.New(cfg, service, "twin", errorLog)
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
