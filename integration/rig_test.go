package integration

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"warehouse-mcp/integration/testenv"
)

// route is a way to a warehouse, for tests and benchmarks that watch its engine.
type route struct {
	name, kind string
	// newFile writes a database file, where the engine has one.
	newFile func(tb testing.TB, script string) string
	pooled  bool
}

var (
	directRoute = route{name: "postgres", kind: "postgres"}
	pooledRoute = route{name: "pgbouncer", kind: "postgres", pooled: true}
	duckDBRoute = route{name: "duckdb", kind: "duckdb", newFile: duckDBFile}
	sqliteRoute = route{name: "sqlite", kind: "sqlite", newFile: sqliteFile}

	fileRoutes = []route{duckDBRoute, sqliteRoute}
	allRoutes  = []route{directRoute, pooledRoute, duckDBRoute, sqliteRoute}
)

func onRoutes(t *testing.T, routes []route, test func(t *testing.T, r route)) {
	for _, r := range routes {
		t.Run(r.name, func(t *testing.T) { test(t, r) })
	}
}

// repeat is SQL for a literal written n times.
func (r route) repeat(text string, n int) string {
	if r.kind == "sqlite" {
		return fmt.Sprintf("replace(printf('%%.*c', %d, 'x'), 'x', '%s')", n, text)
	}
	return fmt.Sprintf("repeat('%s', %d)", text, n)
}

// store is a filled warehouse.
type store struct {
	route
	// connection is the inside of a `connection` value, which needs env.
	connection string
	env        []string
	file       string
	admin      *pgxpool.Pool
}

func (r route) fill(tb testing.TB, script string) store {
	tb.Helper()
	if r.newFile == nil {
		return r.fillOn(tb, postgres.Get(tb), script)
	}
	s := store{route: r, file: r.newFile(tb, script)}
	if s.connection = "kind: " + r.kind + ", path: " + s.file; r.kind == "duckdb" {
		s.connection += ", memory_limit_mb: 512"
	}
	return s
}

func (r route) fillOn(tb testing.TB, db *testenv.PostgresServer, script string) store {
	tb.Helper()
	owner := db.CreateDatabase(tb)
	db.Exec(tb, owner, script+`; ANALYZE;
		DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET temp_file_limit = ''100MB''', current_database()); END $$`)
	dsn := db.CreateReader(tb, owner)
	if r.pooled {
		dsn = db.PgBouncer(tb, dsn, pooledConnections)
	}
	variable := "DSN_" + strings.ToUpper(r.name)
	s := store{route: r, connection: "kind: postgres, dsn_env: " + variable, env: []string{variable + "=" + dsn}}
	s.admin = must(pgxpool.New(context.Background(), owner))
	tb.Cleanup(s.admin.Close)
	return s
}

// pooledConnections is how many connections PgBouncer has to the server.
const pooledConnections = 16

// rig is a gateway in front of a store.
type rig struct {
	*server
	store
}

// serve takes a configuration that has no `connection`.
func (s store) serve(tb testing.TB, config string) rig {
	tb.Helper()
	return rig{serve(tb, s.configFile(tb, config), s.env...), s}
}

func (s store) configFile(tb testing.TB, config string) string {
	needProc(tb)
	return writeFile(tb, "config.yaml", "connection: {"+s.connection+"}\n"+config)
}

func succeed(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func toolMessage(id int, tool string, arguments args) []byte {
	return must(json.Marshal(args{"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": args{"name": tool, "arguments": arguments}}))
}

// post returns a tool's text, or else what went wrong. Any goroutine may call
// it. Every caller uses the same request id, as real ones do.
func (s *server) post(ctx context.Context, key, tool string, arguments args) string {
	body, err := s.exchange(ctx, http.MethodPost, "/mcp", key, toolMessage(1, tool, arguments))
	var reply struct {
		Result struct{ Content []struct{ Text string } }
	}
	if err != nil || json.Unmarshal(body, &reply) != nil || len(reply.Result.Content) != 1 {
		return fmt.Sprintf("no reply: %v %s", err, body)
	}
	return reply.Result.Content[0].Text
}

func (s *server) postSQL(ctx context.Context, key, sql string) string {
	return s.post(ctx, key, "warehouse_run_sql", args{"sql": sql})
}

func (s *server) beginSQL(ctx context.Context, key, sql string) <-chan string {
	reply := make(chan string, 1)
	go func() { reply <- s.postSQL(ctx, key, sql) }()
	return reply
}

func (s *server) exchange(ctx context.Context, method, path, key string, body []byte) ([]byte, error) {
	request := must(http.NewRequestWithContext(ctx, method, s.base+path, bytes.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	response, err := bearer(key).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// gauges reads the metrics as the key "steady", and sums each over its labels.
func (s *server) gauges(tb testing.TB) map[string]int {
	text, err := s.exchange(tb.Context(), http.MethodGet, "/metrics", "steady", nil)
	sums := map[string]int{}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) == 2 {
			name, _, _ := strings.Cut(fields[0], "{")
			value, _ := strconv.ParseFloat(fields[1], 64)
			sums[name] += int(value)
		}
	}
	if err != nil || sums["go_goroutines"] == 0 {
		tb.Fatalf("no metrics: %v %s", err, text)
	}
	return sums
}

const (
	numbersScript = `CREATE TABLE numbers (n int, tenant int);
INSERT INTO numbers WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 2000) SELECT i, i % 2 FROM c`
	numbersDataset = "\n  - {name: numbers, table: numbers, columns: [n], metrics: [{name: total, sql: sum(n)}]}"

	sumSQL, sumRows = "SELECT sum(n) FROM numbers", `"rows":[[2001000]]`
	// foreverSQL takes hours, in little memory.
	foreverSQL = "SELECT count(*) FROM numbers a, numbers b, numbers c, numbers d WHERE (a.n + b.n + c.n + d.n) % 7 = 3"
)

// rigKeys has keys whose time-out no test reaches.
var rigKeys = `
limits: {requests_per_minute: 1000000, timeout_s: 300}
keys:` + keyEntry("steady", "staff", "") + keyEntry("greedy", "staff", "")

const rigRoles = "\nroles:\n  - {name: staff, datasets: \"*\", monitoring: true}"

var numbersConfig = "datasets:" + numbersDataset + rigRoles + rigKeys

func (s *server) wantSum(tb testing.TB, key string) {
	tb.Helper()
	if got := s.postSQL(tb.Context(), key, sumSQL); !strings.Contains(got, sumRows) {
		tb.Errorf("%s got %.300s", key, got)
	}
}

// meanwhile repeats work, with a short pause, until stop is called or the test fails.
func meanwhile(tb testing.TB, work func()) (stop func()) {
	ctx, cancel := context.WithCancel(tb.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for work(); ctx.Err() == nil && !tb.Failed(); work() {
			time.Sleep(20 * time.Millisecond)
		}
	}()
	return func() {
		cancel()
		<-ended
	}
}
