package integration

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
)

func TestAConnectionThatIsDownAffectsNoOther(t *testing.T) {
	db := testenv.Postgres(t)
	owner := db.CreateDatabase(t)
	db.Exec(t, owner, salesScript)
	reader := db.CreateReader(t, owner)
	db.Stop()
	late := filepath.Join(t.TempDir(), "late.duckdb")
	s := serve(t, writeFile(t, "c.yaml", `
connections:
  remote: {kind: postgres, dsn_env: DSN}
  late: {kind: duckdb, path: `+late+`}
  steady: {kind: duckdb, path: `+duckDBFile(t, salesScript)+`}
datasets:
  - {name: remote, connection: remote, table: sales, columns: [id]}
  - {name: late, connection: late, table: sales, columns: [id]}
  - {name: steady, connection: steady, table: sales, columns: [id]}
roles: [{name: all, datasets: "*", monitoring: true}, {name: one, datasets: [steady]}]
keys:`+keyEntry("all", "all", "")+keyEntry("one", "one", "")), "DSN="+reader)
	c := s.connect(t, "all")
	count := func(name string) args { return args{"connection": name, "sql": "SELECT count(*) FROM " + name} }
	wantState := func(name string, up bool) {
		t.Helper()
		gauge := `_up{connection="` + name + `"} 1`
		if up {
			eventually(t, name+" to answer", func() bool {
				text, _ := c.try(t, "warehouse_run_sql", count(name))
				return strings.Contains(text, "[[5]]")
			})
		} else {
			c.wantRefusal(t, "warehouse_run_sql", count(name), "unavailable")
		}
		if _, metrics := s.request(t, http.MethodGet, "/metrics", "all", ""); strings.Contains(metrics, gauge) != up {
			t.Errorf("the metrics do not say that %s has up = %v", name, up)
		}
	}

	wantState("remote", false)
	wantState("late", false)
	wantState("steady", true)
	if listing := call[struct{ Datasets []args }](t, c, "warehouse_list_datasets", args{}); len(listing.Datasets) != 3 {
		t.Errorf("the listing is %v", listing)
	}
	db.Start(t)
	if err := os.Rename(duckDBFile(t, salesScript), late); err != nil {
		t.Fatal(err)
	}
	wantState("remote", true)
	wantState("late", true)
	db.Stop()
	wantState("remote", false)
	wantState("late", true)
	db.Start(t)
	wantState("remote", true)

	c.wantSQLRefusal(t, "SELECT 1", "invalid_argument: give the connection")
	c.wantRefusal(t, "warehouse_run_sql", args{"connection": "late", "sql": "SELECT * FROM late, remote"}, `unknown_dataset: dataset remote is on connection remote`)
	one := s.connect(t, "one")
	one.wantRows(t, "SELECT count(*) FROM steady", "[[5]]")
	one.wantRefusal(t, "warehouse_run_sql", count("remote"), `invalid_argument: there is no connection "remote"; this role has: steady`)
}
