package engines

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

// demoOnPostgres serves a copy of the demo that the loader made.
func demoOnPostgres(t *testing.T) *harness.Gateway {
	t.Helper()
	admin := harness.SharedPostgres(t).CreateDatabase(t)
	load := harness.ProgramCommand(t, harness.DemoLoader(t), []string{"ADMIN=" + admin}, "-postgres-dsn-env", "ADMIN", "-login",
		"reader_"+harness.Digest(admin)[:8])
	load.Stderr = os.Stderr
	reader := string(harness.Must(load.Output()))
	return harness.Serve(t, harness.ExampleConfig("demo-postgres.yaml"),
		append([]string{"WAREHOUSE_MCP_POSTGRES_DSN=" + reader}, fixture.DemoKeys...)...)
}

// demoOnMySQL does the same on MariaDB or MySQL.
func demoOnMySQL(t *testing.T, e harness.Engine) *harness.Gateway {
	t.Helper()
	admin := e.SharedMySQL(t).CreateDatabase(t)
	load := harness.ProgramCommand(t, harness.DemoLoader(t), []string{"ADMIN=" + admin}, "-mysql-dsn-env", "ADMIN", "-login",
		"reader_"+harness.Digest(admin)[:8])
	load.Stderr = os.Stderr
	reader := strings.TrimSpace(string(harness.Must(load.Output())))
	return harness.Serve(t, harness.ExampleConfig("demo-mysql.yaml"),
		append([]string{"WAREHOUSE_MCP_MYSQL_DSN=" + reader}, fixture.DemoKeys...)...)
}

// demoOnSQLite does the same with a file.
func demoOnSQLite(t *testing.T) *harness.Gateway {
	t.Helper()
	file := filepath.Join(t.TempDir(), "copy of #1?.sqlite")
	if out, err := harness.ProgramCommand(t, harness.DemoLoader(t), nil, "-sqlite", file).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return harness.Serve(t, harness.ExampleConfig("demo-sqlite.yaml"),
		append([]string{"WAREHOUSE_MCP_SQLITE_FILE=" + file}, fixture.DemoKeys...)...)
}

func TestDemoAgreesOnEveryEngine(t *testing.T) {
	t.Parallel()
	reference, answers := harness.Serve(t, "demo:wikipedia", fixture.DemoKeys...), map[roleQuery]harness.Table{}
	forEachParityQuery(t, reference, func(c harness.Client, q roleQuery) { answers[q] = c.RunSQL(t, q.sql) })
	harness.OnEach(t, harness.WithMySQL([]harness.Engine{harness.Postgres, harness.SQLite}), func(t *testing.T, e harness.Engine) {
		t.Parallel()
		var s *harness.Gateway
		spelling := strings.NewReplacer()
		switch e.Kind {
		case "postgres":
			s = demoOnPostgres(t)
		case "sqlite":
			s = demoOnSQLite(t)
		case "mysql": // its length counts bytes
			s, spelling = demoOnMySQL(t, e), strings.NewReplacer("length(", "char_length(")
		}
		forEachParityQuery(t, s, func(c harness.Client, q roleQuery) {
			want, got := answers[q], c.RunSQL(t, spelling.Replace(q.sql))
			if want.RowCount == 0 || !slices.Equal(got.Columns, want.Columns) || string(got.Rows) != string(want.Rows) {
				t.Errorf("as %s: %s\n got %v %s\nwant %v %s", q.role, q.sql, got.Columns, got.Rows, want.Columns, want.Rows)
			}
		})
	})
}

type roleQuery struct{ role, sql string }

// forEachParityQuery passes on each query that a role of the demo may ask, and checks that the others are refused.
func forEachParityQuery(t *testing.T, s *harness.Gateway, ask func(harness.Client, roleQuery)) {
	for _, role := range []string{"analyst", "enwiki_partner", "trust_and_safety"} {
		c := s.Connect(t, role)
		for _, sql := range parityQueries(t) {
			if role == "enwiki_partner" && strings.Contains(sql, "editor_sessions") {
				c.WantSQLRefusal(t, sql, "unknown_dataset")
				continue
			}
			ask(c, roleQuery{role, sql})
		}
	}
}

func parityQueries(t *testing.T) []string {
	queries := strings.Split(strings.TrimSpace(harness.ReadFile("testdata/parity.sql")), "\n\n")
	if len(queries) != 15 {
		t.Fatalf("read %d queries", len(queries))
	}
	return queries
}
