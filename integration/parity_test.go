package integration

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var demoKeys = []string{
	"WAREHOUSE_MCP_KEY_ANALYST=analyst",
	"WAREHOUSE_MCP_KEY_ENWIKI_PARTNER=enwiki_partner",
	"WAREHOUSE_MCP_KEY_TRUST_AND_SAFETY=trust_and_safety",
}

// demoOnPostgres serves a copy of the demo that the loader made.
func demoOnPostgres(t *testing.T) *server {
	t.Helper()
	admin := postgres.Get(t).CreateDatabase(t)
	load := command(t, "load-demo", []string{"ADMIN=" + admin}, "-postgres-dsn-env", "ADMIN", "-login", "reader_"+digest(admin)[:8])
	load.Stderr = os.Stderr
	reader := string(must(load.Output()))
	return serve(t, example("demo-postgres.yaml"), append([]string{"WAREHOUSE_MCP_POSTGRES_DSN=" + reader}, demoKeys...)...)
}

// demoOnSQLite does the same with a file.
func demoOnSQLite(t *testing.T) *server {
	t.Helper()
	file := filepath.Join(t.TempDir(), "copy of #1?.sqlite")
	if out, err := command(t, "load-demo", nil, "-sqlite", file).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return serve(t, example("demo-sqlite.yaml"), append([]string{"WAREHOUSE_MCP_SQLITE_FILE=" + file}, demoKeys...)...)
}

func TestDemoAgreesOnEveryEngine(t *testing.T) {
	reference := serve(t, "demo:wikipedia", demoKeys...)
	t.Run("postgres", func(t *testing.T) { wantParity(t, reference, demoOnPostgres(t)) })
	t.Run("sqlite", func(t *testing.T) { wantParity(t, reference, demoOnSQLite(t)) })
}

// wantParity asks two servers of the demo the same queries, as each role.
func wantParity(t *testing.T, reference, other *server) {
	queries := strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/parity.sql")))), "\n\n")
	if len(queries) != 15 {
		t.Fatalf("read %d queries", len(queries))
	}
	for _, role := range []string{"analyst", "enwiki_partner", "trust_and_safety"} {
		original, copied := reference.connect(t, role), other.connect(t, role)
		for _, sql := range queries {
			if role == "enwiki_partner" && strings.Contains(sql, "editor_sessions") {
				original.wantSQLRefusal(t, sql, "unknown_dataset")
				copied.wantSQLRefusal(t, sql, "unknown_dataset")
				continue
			}
			want, got := original.sql(t, sql), copied.sql(t, sql)
			if want.RowCount == 0 || !slices.Equal(got.Columns, want.Columns) || string(got.Rows) != string(want.Rows) {
				t.Errorf("as %s: %s\n got %v %s\nwant %v %s", role, sql, got.Columns, got.Rows, want.Columns, want.Rows)
			}
		}
	}
}
