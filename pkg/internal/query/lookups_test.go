package query

import (
	"database/sql"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/all"
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/limits/admission"
	"warehouse-mcp/pkg/internal/limits/budget"
	"warehouse-mcp/pkg/internal/observe/audit"
	"warehouse-mcp/pkg/internal/observe/telemetry"
	"warehouse-mcp/pkg/internal/query/semantic"
)

const lookupPolicy = `
datasets:
  - name: users
    table: users
    primary_key: [id]
    columns: [id, region, score, {name: email, pii: true}, {name: login, pii: true}, {name: badge, pii: true}]
    metrics: [{name: n, sql: count(*)}, {name: points, sql: sum(score)}]
  - name: visits
    table: visits
    columns: [user_id]
    metrics: [{name: n, sql: count(*)}]
    references: [{name: visitor, dataset: users, columns: {user_id: id}}]
roles:
  - {name: support, datasets: "*", lookups: &lookups {users: [email, login, badge]}}
  - {name: regional, datasets: "*", lookups: *lookups, row_filters: {users: "region = :region", visits: "true"}}
  - name: chained
    datasets: "*"
    lookups: *lookups
    row_filters: {users: id IN (SELECT user_id FROM visits), visits: "true"}
`

// lookupTables takes the type of login.
const lookupTables = `
CREATE TABLE users (id integer PRIMARY KEY, region text, score integer, email text, login %s, badge integer);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
INSERT INTO users SELECT i, 'north', 1, 'u' || i || '@example.com', 'u' || i, i FROM n;
CREATE TABLE visits AS SELECT id AS user_id FROM users;
CREATE INDEX by_user ON visits (user_id);
CREATE INDEX by_email ON users (email); CREATE INDEX by_login ON users (login); CREATE INDEX by_badge ON users (badge);
ANALYZE`

// newLookupFixture fills a database, which it also returns, and serves it under lookupPolicy.
func newLookupFixture(t *testing.T, driver, dsn, connection, script string) (*fixture, *sql.DB) {
	t.Helper()
	return newFixtureOf(t, driver, dsn, "connection: "+connection+lookupPolicy, script)
}

func newFixtureOf(t *testing.T, driver, dsn, configuration, script string) (*fixture, *sql.DB) {
	t.Helper()
	db := must(sql.Open(driver, dsn))
	t.Cleanup(func() { _ = db.Close() })
	must(db.Exec(script))
	path, getenv := filepath.Join(t.TempDir(), "config.yaml"), func(string) string { return dsn }
	if err := os.WriteFile(path, []byte(configuration), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg := must(config.Load(path, getenv))
	f := &fixture{backend: &spy{Backend: must(all.Open(t.Context(), cfg.Connections[0], getenv))}}
	t.Cleanup(f.backend.Close)
	f.Service = must(New(Options{
		Config: cfg, Warehouses: map[string]*Warehouse{"default": NewWarehouse(all.Dialect(cfg.Connections[0].Kind), f.backend)},
		Salt: "0123456789abcdef", Calls: &admission.Calls{}, Budgets: &budget.Ledger{}, Audit: must(audit.Open("", io.Discard, audit.Process{})),
		Metrics: telemetry.New(), Log: slog.New(slog.DiscardHandler),
	}))
	t.Cleanup(f.Close)
	if down := must(f.Connect(t.Context())); len(down) > 0 {
		t.Fatal(down)
	}
	f.PutInForce()
	return f, db
}

func lookupsOnSQLite(t *testing.T, loginType string) (*fixture, *sql.DB) {
	path := filepath.Join(t.TempDir(), "users.sqlite")
	return newLookupFixture(t, "sqlite3", path, "{kind: sqlite, path: "+path+"}", fmt.Sprintf(lookupTables, loginType))
}

func lookUp(dataset, metric, column string, values ...string) semantic.Request {
	filter := semantic.Filter{Column: column, Op: "in", Values: values}
	return semantic.Request{Dataset: dataset, Metrics: []string{metric}, Filters: []semantic.Filter{filter}}
}

func planOf(db *sql.DB, explain string, query engine.Query) (plan string) {
	var values []any
	for _, value := range query.Values {
		values = append(values, value.Text)
	}
	// Only the gateway's own connections have that function.
	rows := must(db.Query(explain+strings.ReplaceAll(query.SQL, sqlitedialect.NotANumberFunction, "abs"), values...))
	defer rows.Close()
	for rows.Next() {
		var line string
		if err := rows.Scan(append(slices.Repeat([]any{new(any)}, len(must(rows.Columns()))-1), &line)...); err != nil {
			panic(err)
		}
		plan += line + "\n"
	}
	return plan
}

func wantIndexedLookups(t *testing.T, f *fixture, db *sql.DB, explain, usesIndex string) {
	for _, role := range []string{"support", "regional", "chained"} {
		for column, values := range map[string][]string{"email": {"u7@example.com"}, "login": {"u7", "U8"}, "badge": {"7", "0"}} {
			for _, request := range []semantic.Request{
				lookUp("users", "points", column, values...), lookUp("visits", "n", "visitor."+column, values...),
			} {
				f.backend.queries = nil
				wantParts(t, render(f.QueryMetrics(t.Context(), f.as(role), request)), `"rows":[[1]]`)
				for _, query := range f.backend.queries {
					if plan := planOf(db, explain, query); !strings.Contains(plan, fmt.Sprintf(usesIndex, column)) {
						t.Errorf("%s, %s of %s:\n%s\n%s", role, column, request.Dataset, query.SQL, plan)
					}
				}
			}
		}
	}
}

func TestALookupUsesTheIndexOnSQLite(t *testing.T) {
	for _, loginType := range []string{"TEXT COLLATE NOCASE", ""} {
		f, db := lookupsOnSQLite(t, loginType)
		wantIndexedLookups(t, f, db, "EXPLAIN QUERY PLAN ", "INDEX by_%[1]s (%[1]s=?")
	}
}

func TestALookupUsesTheIndexOnPostgres(t *testing.T) {
	server := testenv.Postgres(t)
	for _, loginType := range []string{"citext", "varchar(20) COLLATE blind", "char(20)"} {
		f, db := newLookupFixture(t, "pgx", server.CreateDatabase(t), "{kind: postgres, dsn_env: DSN}",
			"CREATE EXTENSION citext; CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"+
				fmt.Sprintf(lookupTables, loginType))
		wantIndexedLookups(t, f, db, "EXPLAIN ", " by_%s ")
	}
}

func TestLookupsAreChargedBeforeAnyQueryAndOnce(t *testing.T) {
	f, _ := lookupsOnSQLite(t, "TEXT")
	call := f.as("support")
	call.Caller.Limits.LookupsPerDay = 5
	ask := func(values ...string) string {
		f.backend.queries = nil
		return render(f.QueryMetrics(t.Context(), call, lookUp("users", "points", "login", values...)))
	}
	wantRefusal := func(values []string, want string) {
		t.Helper()
		if wantParts(t, ask(values...), want); f.backend.queries != nil {
			t.Errorf("a refused call ran %s", f.backend.queries[0].SQL)
		}
	}
	wantRefusal(slices.Repeat([]string{"u1"}, 21), "invalid_argument: the call looks up 21 values, over the limit of 20")
	wantRefusal(slices.Repeat([]string{"u1"}, 6), "too_expensive: this key has 5 left of its 5 lookups")

	f.backend.before = func(engine.Query) error {
		f.backend.before = nil
		return engine.TablesChanged()
	}
	wantParts(t, ask("u1", "nobody", "pii_0123456789abcdef"), `"rows":[[1]]`)
	wantRefusal([]string{"a", "b", "c", "d"}, "has 3 left")

	f.backend.before = func(engine.Query) error { return &engine.Failure{Code: "query_failed"} }
	wantParts(t, ask("u1"), "query_failed")
	f.backend.before = nil

	call.Caller.Limits.RowsPerDay = 1
	wantParts(t, ask("u1"), `"rows":[[1]]`)
	wantRefusal([]string{"u1"}, "rows for the day")
	call.Caller.Limits.RowsPerDay = 0
	wantParts(t, ask("u1"), `"rows":[[1]]`)
	wantRefusal([]string{"u1"}, "has 0 left")
	wantParts(t, ask("pii_0123456789abcdef"), `"rows":[[null]]`, "not lookup")
}

// SQLite takes a quoted name that is no column for a string, so the query runs, and a predicate copied inside the barrier would tell.
func TestACallersSQLCannotReachALookupColumn(t *testing.T) {
	f, _ := lookupsOnSQLite(t, "TEXT")
	internal, _ := f.warehouses["default"].catalog.Load().Views(f.as("regional").Caller.Role)["users"].Lookup("login")
	for _, name := range []string{internal.Raw, internal.Exact} {
		for _, sql := range []string{`SELECT count(*) FROM users WHERE "%s" < 'u2' AND abs(id) > 0`, "SELECT max(%s) FROM users"} {
			f.backend.queries = nil
			_, _ = f.RunSQL(t.Context(), f.as("regional"), fmt.Sprintf(sql, name), "")
			if len(f.backend.queries) != 1 || strings.Contains(f.backend.queries[0].SQL, "login") {
				t.Errorf("got %+v", f.backend.queries)
			}
		}
	}
}
