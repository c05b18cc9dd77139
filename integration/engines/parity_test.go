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
	reference := harness.Serve(t, "demo:wikipedia", fixture.DemoKeys...)
	t.Run("postgres", func(t *testing.T) { wantParity(t, reference, demoOnPostgres(t)) })
	t.Run("sqlite", func(t *testing.T) { wantParity(t, reference, demoOnSQLite(t)) })
}

// wantParity asks two servers of the demo the same queries, as each role.
func wantParity(t *testing.T, reference, other *harness.Gateway) {
	queries := parityQueries(t)
	for _, role := range []string{"analyst", "enwiki_partner", "trust_and_safety"} {
		original, copied := reference.Connect(t, role), other.Connect(t, role)
		for _, sql := range queries {
			if role == "enwiki_partner" && strings.Contains(sql, "editor_sessions") {
				original.WantSQLRefusal(t, sql, "unknown_dataset")
				copied.WantSQLRefusal(t, sql, "unknown_dataset")
				continue
			}
			want, got := original.RunSQL(t, sql), copied.RunSQL(t, sql)
			if want.RowCount == 0 || !slices.Equal(got.Columns, want.Columns) || string(got.Rows) != string(want.Rows) {
				t.Errorf("as %s: %s\n got %v %s\nwant %v %s", role, sql, got.Columns, got.Rows, want.Columns, want.Rows)
			}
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
