package operations

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

func TestAConnectionThatIsDownAffectsNoOther(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	owner := db.CreateDatabase(t)
	db.Exec(t, owner, fixture.SalesScript)
	reader := db.CreateReader(t, owner)
	db.Stop()
	late := filepath.Join(t.TempDir(), "late.duckdb")
	s := harness.Serve(t, harness.WriteFile(t, "config.yaml", `
connections:
  remote: {kind: postgres, dsn_env: DSN}
  late: {kind: duckdb, path: `+late+`}
  steady: {kind: duckdb, path: `+harness.DuckDBFile(t, fixture.SalesScript)+`}
datasets:
  - {name: remote, connection: remote, table: sales, columns: [id]}
  - {name: late, connection: late, table: sales, columns: [id]}
  - {name: steady, connection: steady, table: sales, columns: [id]}
roles: [{name: all, datasets: "*", monitoring: true}, {name: one, datasets: [steady]}]
keys:`+harness.KeyEntry("all", "all", "")+harness.KeyEntry("one", "one", "")), "DSN="+reader)
	c := s.Connect(t, "all")
	count := func(name string) harness.Args {
		return harness.Args{"connection": name, "sql": "SELECT count(*) FROM " + name}
	}
	wantState := func(name string, up bool) {
		t.Helper()
		gauge := `_up{connection="` + name + `"} 1`
		if up {
			harness.Eventually(t, name+" to answer", func() bool {
				text, _ := c.Try(t, "warehouse_run_sql", count(name))
				return strings.Contains(text, "[[5]]")
			})
		} else {
			c.WantRefusal(t, "warehouse_run_sql", count(name), "unavailable")
		}
		if _, metrics := s.Request(t, http.MethodGet, "/metrics", "all", ""); strings.Contains(metrics, gauge) != up {
			t.Errorf("the metrics do not say that %s has up = %v", name, up)
		}
	}

	wantState("remote", false)
	wantState("late", false)
	wantState("steady", true)
	listing := harness.Call[struct{ Datasets []harness.Args }](t, c, "warehouse_list_datasets", harness.Args{})
	if len(listing.Datasets) != 3 {
		t.Errorf("the listing is %v", listing)
	}
	db.Start(t)
	if err := os.Rename(harness.DuckDBFile(t, fixture.SalesScript), late); err != nil {
		t.Fatal(err)
	}
	wantState("remote", true)
	wantState("late", true)
	db.Stop()
	wantState("remote", false)
	wantState("late", true)
	db.Start(t)
	wantState("remote", true)

	c.WantSQLRefusal(t, "SELECT 1", "invalid_argument: give the connection")
	c.WantRefusal(t, "warehouse_run_sql", harness.Args{"connection": "late", "sql": "SELECT * FROM late, remote"},
		`unknown_dataset: dataset remote is on connection remote`)
	one := s.Connect(t, "one")
	one.WantRows(t, "SELECT count(*) FROM steady", "[[5]]")
	one.WantRefusal(t, "warehouse_run_sql", count("remote"), `invalid_argument: there is no connection "remote"; this role has: steady`)
}
