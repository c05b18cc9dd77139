package security

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

// Of the rows of pay, only 1 is of a team that is in teams. 2 is hidden, and the absolute value of its pay overflows. 4 is just hidden.
const payScript = `CREATE TABLE pay (id int PRIMARY KEY, team int, pay bigint); CREATE TABLE teams (id int PRIMARY KEY, site int);
	INSERT INTO pay WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
	SELECT i, i, CASE i WHEN 2 THEN -9223372036854775807 - 1 ELSE 10 END FROM n;
	INSERT INTO teams VALUES (1, 1);`

// payRoles are a role with no filter, and one for each kind of filter on the datasets that follow teams in the list.
var payRoles = map[string]string{
	"plain": "team IN (1, 5001, 5002, 5003, 5004, 5005, 5006)", "chained": "team IN (SELECT id FROM teams)",
	"computed": "risky > 0 AND team IN (1, 5001, 5002, 5003, 5004, 5005, 5006)",
}

// servePay serves each query twice, as a view vN and as the sql of sN. Each has the columns id, team, pay and risky.
func servePay(t *testing.T, e harness.Engine, queries []string, setting string) (r harness.ServedDatabase, datasets []string) {
	script, config := payScript, "limits: {requests_per_minute: 1000000}\ndatasets:\n- {name: teams, table: teams, columns: [id]}"
	for i, sql := range queries {
		script += fmt.Sprintf("CREATE VIEW v%d AS %s;", i, sql)
		config += fmt.Sprintf("\n- {name: v%d, table: v%[1]d, columns: [id, team, pay, risky]%s}", i, setting)
		config += fmt.Sprintf("\n- {name: s%d, sql: %q, columns: [id, team, pay, risky]%s}", i, sql, setting)
		datasets = append(datasets, fmt.Sprint("v", i), fmt.Sprint("s", i))
	}
	config += "\nroles:\n- {name: all, datasets: '*'}"
	keys := harness.KeyEntry("all", "all", "")
	for role, filter := range payRoles {
		filters := strings.Join(datasets, ": '"+filter+"', ") + ": '" + filter + "'"
		config += fmt.Sprintf("\n- {name: %s, datasets: '*', row_filters: {teams: true, %s}}", role, filters)
		keys += harness.KeyEntry(role, role, "")
	}
	db := e.Load(t, script+"SELECT 1")
	if e.Kind == "duckdb" {
		// This leaves memory for one thread. With two, a filter's join now and then spares a grouping the row that fails,
		// whatever the query asks for, and wantNoOracle would take that for a leak.
		db.Settings += ", memory_limit_mb: 200"
	}
	return db.Serve(t, config+"\nkeys:"+keys), datasets
}

// wantNoOracle asks for the hidden row that fails, for one that does not, and for one that is not there.
func wantNoOracle(t *testing.T, c harness.Client, what, dataset string) {
	t.Helper()
	for _, probe := range []string{
		"SELECT id FROM %s WHERE id = %d",
		"SELECT * FROM %s WHERE id = %d",
		"SELECT id FROM %s WHERE id = %d AND abs(pay) > 0",
		"SELECT abs(pay) FROM %s WHERE id = %d ORDER BY 1",
		"SELECT d.risky FROM teams LEFT JOIN %s d ON d.id = %d",
		// An engine may hand the keys of a join's one side to the scan of the other.
		"SELECT d.risky FROM %s d JOIN (SELECT max(id) - 1 + %d AS id FROM teams) k ON d.id = k.id",
	} {
		replies := map[string]bool{}
		for _, id := range []int{2, 4, 9999} {
			text, refused := c.Try(t, "warehouse_run_sql", harness.Args{"sql": fmt.Sprintf(probe, dataset, id)})
			if refused && !strings.Contains(text, "query_failed") {
				t.Fatalf("%s: %s", what, text)
			}
			replies[fmt.Sprint(refused)] = true
		}
		if len(replies) > 1 {
			t.Errorf("%s: whether this fails depends on the hidden row: %s", what, fmt.Sprintf(probe, dataset, 2))
		}
	}
}

func TestAPredicateCannotSteerAViewOntoItsHiddenRows(t *testing.T) {
	t.Parallel()
	const risky = "(SELECT id, team, pay, abs(pay) AS risky FROM pay)"
	queries := []string{
		"SELECT id, team, pay, abs(pay) AS risky FROM pay WHERE team IN (1, 5001, 5002, 5003, 5004, 5005, 5006)",
		"SELECT p.id, team, pay, abs(pay) AS risky FROM pay p JOIN teams t ON t.id = p.team",
		"SELECT p.id, team, pay, abs(pay) AS risky FROM teams t LEFT JOIN pay p ON t.id = p.team",
		"SELECT id, team, pay, abs(pay) AS risky FROM pay WHERE team IN (SELECT id FROM teams)",
		"SELECT id, team, pay, pay AS risky FROM pay WHERE abs(pay) > 0 AND team + 0 + 0 + 0 = 1",
		"SELECT p.id, team, pay, pay AS risky FROM pay p JOIN teams t ON t.id + 9 = abs(p.pay) AND t.id = p.team",
		"SELECT p.* FROM " + risky + " p JOIN teams t ON t.id = p.team",
		"SELECT p.id, team, pay, risky FROM teams t LEFT JOIN (SELECT id, team, pay, coalesce(abs(pay), 0) AS risky FROM pay) p ON t.id = p.team",
		"SELECT id, team, pay, max(abs(pay)) AS risky FROM pay GROUP BY id, team, pay HAVING min(team) = 1",
		"SELECT * FROM (SELECT id, team, pay, max(abs(pay)) OVER (PARTITION BY id) AS risky FROM pay) w WHERE team = 1",
	}
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		t.Parallel()
		r, datasets := servePay(t, e, queries, "")
		c := r.Connect(t, "all")
		for i, dataset := range datasets {
			wantNoOracle(t, c, queries[i/2], dataset)
		}
		for _, dataset := range datasets[:8] {
			c.WantRows(t, "SELECT id, risky FROM "+dataset+" WHERE abs(pay) > 0 ORDER BY abs(pay)", "[[1,10]]")
		}
	})
}

// The setting speaks of the source's own rows, and so must change nothing here.
func TestAPredicateCannotSteerAViewOntoRowsThatAFilterHides(t *testing.T) {
	t.Parallel()
	queries := []string{
		"SELECT id, team, pay, abs(pay) AS risky FROM pay",
		"WITH c AS (SELECT id, team, pay, abs(pay) AS risky FROM pay) SELECT * FROM c",
		"SELECT id, team, pay, max(abs(pay)) AS risky FROM pay GROUP BY id, team, pay",
		"SELECT id, team, pay, max(abs(pay)) OVER (PARTITION BY id) AS risky FROM pay",
		"SELECT id, team, pay, pay AS risky FROM pay WHERE abs(pay) > 0",
		"SELECT id, team, pay, abs(pay) AS risky FROM pay UNION ALL SELECT id, team, pay, 0.5 FROM pay",
	}
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		t.Parallel()
		r, datasets := servePay(t, e, queries, ", excluded_rows_public: true")
		for _, role := range slices.Sorted(maps.Keys(payRoles)) {
			c := r.Connect(t, role)
			for i := range queries {
				wantNoOracle(t, c, role+": "+queries[i], datasets[2*i+i%2])
			}
		}
		r.Connect(t, "plain").WantRows(t, "SELECT id, risky FROM v0 WHERE abs(pay) > 0", "[[1,10]]")
	})
}

func TestAViewThatStartsToHideRowsGetsItsBarrier(t *testing.T) {
	t.Parallel()
	const script = staffScript + `; CREATE INDEX by_id ON staff (id);
		CREATE VIEW inner_staff AS SELECT * FROM staff; CREATE VIEW outer_staff AS SELECT id, pay FROM inner_staff`
	const config = `
datasets: [{name: viewed, table: outer_staff, columns: [id, pay]}, {name: queried, sql: SELECT * FROM outer_staff, columns: [id, pay]}]
roles: [{name: all, datasets: "*"}]
keys:`
	harness.OnEach(t, harness.WithMySQL(harness.LocalEnginesAndPgBouncer), func(t *testing.T, e harness.Engine) {
		// Behind the barrier this fails for every caller. Without it, only for one who asks for the hidden row.
		const hiding = " VIEW inner_staff AS SELECT * FROM staff WHERE abs(pay) > team"
		for _, dataset := range []string{"viewed", "queried"} {
			r := e.Load(t, script).Serve(t, config+harness.KeyEntry("all", "all", ""))
			c, probe := r.Connect(t, "all"), "SELECT id FROM "+dataset+" WHERE id = 1"
			for range 3 {
				c.WantRows(t, probe, "[[1]]")
			}
			if e.Kind == "sqlite" {
				r.Change(t, script, "DROP VIEW inner_staff; CREATE"+hiding)
			} else {
				r.Change(t, script, "CREATE OR REPLACE"+hiding)
			}
			c.WantSQLRefusal(t, probe, "query_failed")
		}
	})
}

// A clash of collations is an error only once a row is compared, and a query's result does not tell of its collations.
func TestAQuerysColumnsKeepTheirCollations(t *testing.T) {
	t.Parallel()
	g := harness.Postgres.Serve(t, payScript+`ALTER TABLE pay ADD a text COLLATE "C" DEFAULT 'a', ADD b text COLLATE "POSIX" DEFAULT 'b'`, `
datasets: [{name: d, sql: "SELECT id, a, b FROM pay WHERE team IN (1, 5001, 5002, 5003, 5004, 5005, 5006)", columns: [id, a, b]}]
roles: [{name: all, datasets: "*"}]
keys:`+harness.KeyEntry("all", "all", ""))
	g.Connect(t, "all").WantRows(t, "SELECT id FROM d WHERE id = 2 AND a < b", "[]")
}

func TestBigQueryTakesTheOperatorsWordOnlyForTheSourcesOwnRows(t *testing.T) {
	t.Parallel()
	g := harness.BigQuery.Serve(t, fmt.Sprintf(hiddenRowScript, harmlessRow), `
limits: {timeout_s: 120}
datasets:
  - {name: secret, sql: "SELECT id, salary FROM staff WHERE region = 'UK'", columns: [id, salary]}
  - {name: public, sql: "SELECT id, salary FROM staff WHERE region = 'UK'", columns: [id, salary], excluded_rows_public: true}
roles: [{name: all, datasets: "*"}, {name: filtered, datasets: [public], row_filters: {public: id = 1}}]
keys:`+harness.KeyEntry("all", "all", "")+harness.KeyEntry("filtered", "filtered", ""))
	const probe = "SELECT id FROM %s WHERE 1 / (salary - 100000) > 0"
	g.Connect(t, "all").WantRows(t, fmt.Sprintf(probe, "public"), "[[1]]")
	g.Connect(t, "all").WantSQLRefusal(t, fmt.Sprintf(probe, "secret"), "not_allowed")
	g.Connect(t, "filtered").WantSQLRefusal(t, fmt.Sprintf(probe, "public"), "not_allowed")
}
