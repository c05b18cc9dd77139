package postgres

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	dialect "warehouse-mcp/pkg/internal/engine/postgres/dialect"
	"warehouse-mcp/pkg/internal/fault"
)

var (
	shared   testenv.SharedPostgres
	query    = backendtest.Query
	wantRows = backendtest.WantRows
)

func TestMain(m *testing.M) {
	code := m.Run()
	shared.Close()
	os.Exit(code)
}

// oddDefaults are the opposite of what the backend needs.
const oddDefaults = `DO $$ DECLARE s text; BEGIN
	FOREACH s IN ARRAY ARRAY['TimeZone = ''Asia/Kolkata''', 'DateStyle = German', 'IntervalStyle = sql_standard',
		'bytea_output = escape', 'extra_float_digits = -3', 'standard_conforming_strings = off', 'client_encoding = LATIN1'] LOOP
		EXECUTE format('ALTER DATABASE %I SET %s', current_database(), s);
	END LOOP;
END $$`

// database makes one with the suite's fixture, script and oddDefaults.
func database(t *testing.T, script string) (owner, reader string) {
	server := shared.Get(t)
	owner = server.CreateDatabase(t)
	server.Exec(t, owner, backendtest.Fixture+script+";"+oddDefaults)
	return owner, server.CreateReader(t, owner)
}

func open(t *testing.T, dsn string, connections int) *Backend {
	b, err := New(Options{DSN: dsn, MaxConnections: connections})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

func fail(t *testing.T, b *Backend, sql string) *engine.Failure {
	t.Helper()
	return backendtest.Fail(t.Context(), t, b, query(sql))
}

func rows(t *testing.T, b *Backend, sql string) string {
	t.Helper()
	table, err := b.Run(t.Context(), query(sql))
	if err != nil {
		t.Fatalf("%s: %#v", sql, err)
	}
	return string(table.Rows)
}

const (
	endless  = "SELECT pg_sleep(600)"
	sleepers = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
)

func TestContract(t *testing.T) {
	for _, route := range []string{"direct", "pgbouncer"} {
		t.Run(route, func(t *testing.T) {
			owner, dsn := database(t, "CREATE TYPE pair AS (a int, b text)")
			if route == "pgbouncer" {
				dsn = shared.Get(t).PgBouncer(t, dsn, 2)
			}
			observer := open(t, owner, 1)
			backendtest.Run(t, backendtest.Engine{
				Open:        func(t *testing.T) engine.Backend { return open(t, dsn, 1) },
				Placeholder: dialect.Dialect{}.Placeholder,
				Spellings:   map[string]string{"values/bytes": `'\x00ff10'::bytea`, "values/struct": "ROW(1, 'x')::pair"},
				Endless:     endless,
				Running:     func(t *testing.T) bool { return rows(t, observer, sleepers) != "[[0]]" },
				FileAccess: func(existing, absent string) []string {
					return []string{
						"SELECT pg_read_file('" + existing + "')", "SELECT lo_import('" + existing + "')",
						"COPY items (name) FROM '" + existing + "'", "COPY items TO '" + absent + "'",
						"SELECT pg_read_binary_file('" + existing + "')", "SELECT pg_stat_file('" + existing + "')", "SELECT pg_ls_dir('.')",
						"SELECT lo_export(1, '" + absent + "')", "COPY (SELECT 1) TO PROGRAM 'cat > " + absent + "'",
					}
				},
				Writes: []string{
					"SET TRANSACTION READ WRITE; DELETE FROM items", "SELECT set_config('transaction_read_only', 'off', true)",
					"SELECT * FROM items FOR UPDATE", "SELECT 1 AS n INTO TEMPORARY made", "TRUNCATE items", "SET ROLE postgres",
				},
			})
		})
	}
}

func TestEvenTheOwnerCannotWrite(t *testing.T) {
	owner, _ := database(t, "CREATE SEQUENCE counter")
	b := open(t, owner, 1)
	for _, sql := range []string{
		"DELETE FROM items", "COMMIT; DELETE FROM items", "SELECT nextval('counter')",
		"WITH gone AS (DELETE FROM items RETURNING id) SELECT * FROM gone",
		"DO $$ BEGIN COMMIT; DELETE FROM items; END $$", "EXPLAIN ANALYZE DELETE FROM items", "TRUNCATE items", "DROP TABLE items CASCADE",
		"INSERT INTO items (id) VALUES (4)", "SELECT * INTO made FROM items", "DO $$ BEGIN SET TRANSACTION READ WRITE; DELETE FROM items; END $$",
	} {
		_ = fail(t, b, sql)
		wantRows(t, b, query("SELECT count(*) FROM items"), "[[3]]")
	}
}

func TestConnectionSurvivesAndKeepsNoState(t *testing.T) {
	_, dsn := database(t, "")
	b := open(t, dsn, 1)
	const state = `SELECT pg_backend_pid(), current_setting('TimeZone'), current_setting('statement_timeout'),
		(SELECT count(*) FROM pg_prepared_statements)`
	before := rows(t, b, state)
	_ = fail(t, b, "SELECT nothing")
	_ = fail(t, b, "SELECT 1 / (3 - id) FROM items")
	rows(t, b, "SELECT set_config('TimeZone', 'Asia/Tokyo', false)")
	rows(t, b, "SELECT generate_series(1, 5000)")
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	table, err := b.Run(ctx, query("SELECT current_setting('statement_timeout')::interval BETWEEN '59 min' AND '61 min'"))
	if err != nil || string(table.Rows) != "[[true]]" {
		t.Errorf("the deadline did not reach the server: %v, %v", table, err)
	}
	if after := rows(t, b, state); after != before {
		t.Errorf("the session went from %s to %s", before, after)
	}
}

func TestEachCallHasItsOwnTimeoutInTheServer(t *testing.T) {
	const minutesSQL = "SELECT round(extract(epoch FROM current_setting('statement_timeout')::interval) / 60)::int"
	_, dsn := database(t, "")
	b := open(t, dsn, 1)
	for _, step := range []struct {
		minutes int
		sql     string
	}{
		{10, ""}, {10, ""}, {5, ""}, {10, ""},
		{20, "SELECT nothing"}, {20, ""}, {20, "SELECT set_config('statement_timeout', '0', false)"}, {20, ""},
		{30, "SELECT generate_series(1, 5000)"}, {20, ""}, {30, ""},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(step.minutes)*time.Minute)
		table, err := b.Run(ctx, query(cmp.Or(step.sql, minutesSQL)))
		cancel()
		if step.sql == "" && (err != nil || string(table.Rows) != fmt.Sprintf("[[%d]]", step.minutes)) {
			t.Errorf("a call of %d minutes got %v, %v", step.minutes, table, err)
		}
	}
}

func TestHugeResults(t *testing.T) {
	_, dsn := database(t, "")
	b := open(t, dsn, 1)
	backendtest.WantCode(t, fail(t, b, "SELECT repeat('x', 9000000)"), fault.TooExpensive)
	billions := query("SELECT generate_series(1, 10000000000)")
	billions.Caps.MaxRows = 2
	wantRows(t, b, billions, "[[1],[2]]")
	wantRows(t, b, query("SELECT 7"), "[[7]]")
}

func TestRestart(t *testing.T) {
	server := testenv.Postgres(t)
	dsn := server.CreateDatabase(t)
	busy, idle := open(t, dsn, 1), open(t, dsn, 2)
	ended := make(chan error)
	go func() {
		_, err := busy.Run(t.Context(), query(endless))
		ended <- err
	}()
	for rows(t, idle, sleepers) == "[[0]]" {
		time.Sleep(10 * time.Millisecond)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	backendtest.WantCode(t, backendtest.Fail(ctx, t, busy, query("SELECT 1")), fault.Busy)

	server.Stop()
	if err := <-ended; err == nil || err.Error() != unreachable.Summary {
		t.Errorf("the interrupted query gave %#v", err)
	}
	backendtest.WantCode(t, fail(t, busy, "SELECT 1"), fault.Unavailable)
	server.Start(t)
	wantRows(t, busy, query("SELECT 1"), "[[1]]")
	wantRows(t, idle, query("SELECT 2"), "[[2]]")
}

func TestErrorsHoldNoPassword(t *testing.T) {
	for _, dsn := range []string{
		"", "postgres://u:hunter2@127.0.0.1:port/db", "postgres://u:x@hunter2@127.0.0.1/db",
		"password='hunter2", "password=a hunter2", "postgres://u:hunter2%zz@127.0.0.1/db",
	} {
		if _, err := New(Options{DSN: dsn}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v", dsn, err)
		}
	}
	err := open(t, shared.Get(t).DSN("stranger:hunter2", "postgres"), 1).Ping(t.Context())
	if text := fmt.Sprintf("%#v", err); strings.Contains(text, "hunter2") || !strings.Contains(text, "stranger") {
		t.Errorf("got %s", text)
	}
}
