package integration

import (
	"os"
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

func TestDemoAgreesOnEveryEngine(t *testing.T) {
	queries := strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/parity.sql")))), "\n\n")
	if len(queries) != 15 {
		t.Fatalf("read %d queries", len(queries))
	}
	reference, other := serve(t, "demo:wikipedia", demoKeys...), demoOnPostgres(t)
	for _, role := range []string{"analyst", "enwiki_partner", "trust_and_safety"} {
		duckDB, onPostgres := reference.connect(t, role), other.connect(t, role)
		for _, sql := range queries {
			if role == "enwiki_partner" && strings.Contains(sql, "editor_sessions") {
				duckDB.wantSQLRefusal(t, sql, "unknown_dataset")
				onPostgres.wantSQLRefusal(t, sql, "unknown_dataset")
				continue
			}
			want, got := duckDB.sql(t, sql), onPostgres.sql(t, sql)
			if want.RowCount == 0 || !slices.Equal(got.Columns, want.Columns) || string(got.Rows) != string(want.Rows) {
				t.Errorf("as %s: %s\n got %v %s\nwant %v %s", role, sql, got.Columns, got.Rows, want.Columns, want.Rows)
			}
		}
	}
}
