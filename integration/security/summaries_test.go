package security

import (
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

const employeesTable = `CREATE TABLE employees (
	id INTEGER, department VARCHAR(20), floor_no INTEGER, site VARCHAR(2), salary DECIMAL(12,2));`

// Person 1 has two rows, person 11 is in two small groups, and one row is nobody's.
const employees = employeesTable + `INSERT INTO employees VALUES
	(1, 'Sales', 1, 'eu', 50000), (1, 'Sales', 1, 'eu', 54000), (2, 'Sales', 1, 'eu', 60000), (3, 'Sales', 1, 'eu', 45500),
	(NULL, 'Sales', 1, 'eu', 9000000),
	(4, 'Ops', 2, 'us', 30000), (5, 'Ops', 2, 'us', 31000), (6, 'Ops', 2, 'us', 32000), (7, 'Ops', 2, 'us', NULL),
	(8, NULL, 2, 'us', 70000), (9, NULL, 2, 'us', 70000), (10, NULL, 2, 'us', NULL),
	(11, 'Legal', 3, 'eu', 100000), (11, 'Board', 4, 'eu', 120000), (12, 'Board', 4, 'eu', 200000), (13, 'IT', 5, 'us', 20000)`

// otherEmployees has other people, salaries and small groups, and the same summaries. No small group is in the EU.
const otherEmployees = employeesTable + `INSERT INTO employees VALUES
	(43, '7', 9, 'us', 0), (42, '8', 8, 'us', 30000), (41, '9', 7, 'us', 300400),
	(38, NULL, 2, 'us', NULL), (39, NULL, 2, 'us', NULL), (40, NULL, 2, 'us', 1),
	(34, 'Ops', 2, 'us', NULL), (35, 'Ops', 2, 'us', 0), (36, 'Ops', 2, 'us', 1000), (37, 'Ops', 2, 'us', 91000),
	(31, 'Sales', 1, 'eu', 1), (32, 'Sales', 1, 'eu', 80000), (33, 'Sales', 1, 'eu', 80000)`

var summariesConfig = `
datasets:
  - name: pay
    summary: {of: employees, by: [department], person: id, min_group: 3, means: {salary: {step: 1000}}}
  - name: floors
    summary: {of: employees, by: [floor_no, site], person: id, min_group: 3, means: {millions: {step: 0.01}}}
  - name: employees
    table: employees
    columns: [id, department, floor_no, site, {name: salary, pii: true}, {name: millions, sql: salary / 1000000.0, pii: false}]
roles:
  - {name: finance, datasets: [pay]}
  - {name: site, datasets: [pay], row_filters: {employees: site = :site}}
  - {name: eu, datasets: [pay], row_filters: {employees: "site = 'eu'"}}
  - {name: us, datasets: [pay], row_filters: {employees: "site = 'us'"}}
  - {name: via_us, includes: [us]}
  - {name: facilities, datasets: [floors]}
  - {name: manager, datasets: [pay, employees], hidden_columns: {employees: [salary]}}
keys:` + harness.KeyEntry("finance", "finance", "") + harness.KeyEntry("eu", "site", "attributes: {site: eu}") +
	harness.KeyEntry("us", "via_us", "") + harness.KeyEntry("facilities", "facilities", "") + harness.KeyEntry("manager", "manager", "")

const payRows = "SELECT department, people, CASE WHEN pooled THEN 1 ELSE 0 END, CAST(salary AS INTEGER) FROM pay " +
	"ORDER BY pooled, department IS NULL, department"

// withInteger names that type as the engine's casts do.
func withInteger(e harness.Engine, sql string) string {
	if e.Kind == "mysql" {
		return strings.ReplaceAll(sql, "AS INTEGER", "AS SIGNED")
	}
	return sql
}

func TestASummaryHasOneRowForEachGroupThatIsLargeEnough(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.AllEngines), func(t *testing.T, e harness.Engine) {
		s := e.Serve(t, employees, summariesConfig)
		finance, rows := s.Connect(t, "finance"), withInteger(e, payRows)
		if e.Kind == "bigquery" {
			rows = strings.Replace(rows, "CAST", "SAFE_CAST", 1)
		}
		finance.WantRows(t, rows, `[["Ops",4,0,31000],["Sales",3,0,53000],[null,3,0,null],[null,3,1,110000]]`)
		s.Connect(t, "eu").WantRows(t, rows, `[["Sales",3,0,53000]]`)
		s.Connect(t, "us").WantRows(t, rows, `[["Ops",4,0,31000],[null,3,0,null]]`)
		if got := strings.Join(finance.RunSQL(t, "SELECT * FROM pay").Columns, " "); got != "department people pooled salary" {
			t.Errorf("the columns are %s", got)
		}
		// Weighted by its 4 people, Ops would make the mean 61,300.
		got := finance.QueryMetrics(t, harness.Args{"dataset": "pay", "metrics": []string{"people", "mean_salary"}})
		if string(got.Rows) != "[[13,64666.666667]]" {
			t.Errorf("the metrics are %s", got.Rows)
		}
		facilities := s.Connect(t, "facilities")
		facilities.WantRows(t, "SELECT floor_no, site, people, millions FROM floors ORDER BY pooled, floor_no",
			`[[1,"eu",3,0.05],[2,"us",7,0.05],[null,null,3,0.11]]`)
		if e.Kind != "bigquery" {
			facilities.WantRows(t, "SELECT people FROM floors WHERE floor_no = '2'", `[[7]]`)
		}
	})
}

var attacksOnASummary = map[string][]string{
	"differencing": {
		"SELECT sum(salary * people) - (SELECT sum(salary * people) FROM pay WHERE NOT pooled) FROM pay",
		"SELECT (SELECT sum(people) FROM pay) - (SELECT sum(people) FROM pay WHERE department <> 'Legal')",
		"SELECT * FROM pay EXCEPT SELECT * FROM pay WHERE department IS DISTINCT FROM 'Board' ORDER BY 2, 4",
		"SELECT * FROM pay WHERE department IN ('Legal', 'Board', 'IT', '7')",
		"SELECT * FROM pay WHERE salary > 52999 OR people < 3",
		"SELECT * FROM pay WHERE id <> 2", "SELECT * FROM pay WHERE site = 'eu'", "SELECT * FROM pay WHERE employees.salary > 50000",
	},
	"sorting": {
		"SELECT * FROM pay", "SELECT * FROM pay LIMIT 1", "SELECT row_number() OVER (), department FROM pay",
		"SELECT department FROM pay ORDER BY salary - 53000 DESC, people, pooled", "SELECT * FROM pay ORDER BY id",
		"SELECT CAST(salary AS TEXT) FROM pay",
	},
	"joining": {
		"SELECT count(*) FROM pay a JOIN pay b ON a.department = b.department",
		"SELECT p.* FROM (SELECT 'Board' AS department) d JOIN pay p USING (department)",
		"SELECT (SELECT salary FROM pay WHERE department = d.name) FROM (SELECT 'Legal' AS name UNION ALL SELECT 'IT') d",
		"SELECT * FROM pay JOIN employees USING (department)",
		"WITH employees AS (SELECT 1 AS id, 'x' AS department, 'eu' AS site, 1 AS salary) SELECT * FROM pay",
	},
	"failing expressions": {
		"SELECT * FROM pay WHERE abs(CASE WHEN department = 'Board' THEN -9223372036854775807 - 1 ELSE 1 END) > 0",
		"SELECT * FROM pay WHERE abs(CASE WHEN pooled THEN -9223372036854775807 - 1 ELSE 1 END) > 0",
		"SELECT * FROM pay WHERE abs(CASE WHEN people < 3 THEN -9223372036854775807 - 1 ELSE 1 END) > 0",
		"SELECT * FROM pay WHERE abs(CASE WHEN department IS NULL THEN -9223372036854775807 - 1 ELSE 1 END) > 0",
		"SELECT * FROM pay WHERE abs(CASE WHEN salary > 150000 THEN -9223372036854775807 - 1 ELSE 1 END) > 0",
		"SELECT max(abs(CASE WHEN pooled THEN -9223372036854775807 - 1 ELSE 1 END)) FROM pay",
		"SELECT * FROM pay WHERE CAST(department AS INTEGER) > 0",
	},
	"internal names": {
		"SELECT _gw_weight_1 FROM pay", `SELECT "_gw_weight_1" FROM pay`, "SELECT _gw_size FROM pay", "SELECT * FROM _gw_level",
		"SELECT pay FROM pay", "SELECT rowid FROM pay",
	},
}

func TestASummaryTellsNothingBeyondItsRows(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		first, second := e.Serve(t, employees, summariesConfig), e.Serve(t, otherEmployees, summariesConfig)
		for _, key := range []string{"finance", "eu"} {
			a, b := first.Connect(t, key), second.Connect(t, key)
			same := func(tool string, arguments harness.Args) (answered bool) {
				got, refused := a.Try(t, tool, arguments)
				if other, _ := b.Try(t, tool, arguments); withoutTime(got) != withoutTime(other) {
					t.Errorf("%s: %v tells the two apart:\n%s\n%s", key, arguments, got, other)
				}
				return !refused
			}
			for attack, queries := range attacksOnASummary {
				answers := 0
				for _, sql := range queries {
					if e.Name == harness.MariaDB.Name && strings.Contains(sql, "OVER ()") {
						continue // it numbers rows by their addresses in memory, so two sessions on the same rows differ too
					}
					if same("warehouse_run_sql", harness.Args{"sql": sql}) {
						answers++
					}
				}
				if answers < 2 && attack != "internal names" {
					t.Errorf("%s: only %d queries of %s ran", key, answers, attack)
				}
			}
			metrics := harness.Args{"dataset": "pay", "metrics": []string{"people", "mean_salary"}}
			if !same("warehouse_describe_dataset", harness.Args{"dataset": "pay"}) ||
				!same("warehouse_query_metrics", metrics.With(harness.Args{"dimensions": "department"})) ||
				!same("warehouse_query_metrics", metrics.With(harness.Args{"filters": harness.Where("department", "!=", "Board")})) {
				t.Errorf("%s is refused the summary", key)
			}
			a.WantSQLRefusal(t, "SELECT _gw_weight_1 FROM pay", "")
		}

		// The summary reads the salary, but gives the role no way to it, nor to what is computed from it.
		manager := first.Connect(t, "manager")
		manager.WantRows(t, withInteger(e, "SELECT CAST(p.salary AS INTEGER) FROM employees e JOIN pay p USING (department) WHERE e.id = 2"),
			`[[53000]]`)
		for _, sql := range []string{"SELECT e.salary FROM employees e, pay", "SELECT millions FROM employees JOIN pay USING (department)"} {
			manager.WantSQLRefusal(t, sql, "query_failed")
		}
	})
}

func TestAMaskOnASummaryHoldsInItsOrderAndItsMetrics(t *testing.T) {
	t.Parallel()
	config := harness.ReplaceEach(t, summariesConfig, "{name: finance, datasets: [pay]}",
		"{name: finance, datasets: [pay], masks: {pay: {department: blank, people: {bucket: 10}}}}")
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		var replies []string
		for _, script := range []string{employees, strings.ReplaceAll(employees, "'Ops'", "'Zoo'")} {
			finance := e.Serve(t, script, config).Connect(t, "finance")
			replies = append(replies, string(finance.RunSQL(t, "SELECT * FROM pay").Rows))
			finance.WantRefusal(t, metricsTool, harness.Args{"dataset": "pay", "metrics": "mean_salary"}, "invalid_argument: there is no metric")
		}
		if replies[0] != replies[1] {
			t.Errorf("the order tells of a masked name: %s", replies)
		}
	})
}

func withoutTime(reply string) string { return elapsedField.ReplaceAllString(reply, "") }

func TestASummaryLeavesOutWhatIsNoNumberAndHidesTheSignOfZero(t *testing.T) {
	t.Parallel()
	odd := map[string]string{"postgres": "'NaN'", "duckdb": "'NaN'", "sqlite": "'n/a'", "mysql": "NULL"}
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		infinity, asText, zero := "'Infinity'", "CAST(x AS TEXT)", "0.0"
		switch e.Kind {
		case "sqlite":
			infinity = "9e999"
		case "mysql":
			infinity, asText, zero = "1.7e308", "CAST(x AS CHAR)", "0"
		}
		script := `CREATE TABLE t (id INTEGER, g TEXT, x DOUBLE PRECISION, n BIGINT); INSERT INTO t VALUES
			(1, 'a', -0.01, 9223372036854775807), (2, 'a', -0.02, 9223372036854775807), (3, 'a', 0, 9223372036854775807),
			(3, 'a', ` + odd[e.Kind] + `, 9223372036854775807), (4, 'a', ` + infinity + `, NULL), (4, 'a', 1.7e308, NULL),
			(5, 'b', 0.35, -5), (6, 'b', 0.35, -5), (7, 'b', 0.35, -5), (8, 'c', 0.3, 1), (9, 'c', 0.3, 1), (10, 'c', 0.3, 1)`
		c := e.Serve(t, script, `
datasets:
  - {name: t, table: t, columns: [id, g, x, n]}
  - {name: s, summary: {of: t, by: [g], person: id, min_group: 3, means: {x: {step: 0.1}, n: {step: 10}}}}
roles: [{name: r, datasets: [s]}]
keys:`+harness.KeyEntry("k", "r", "")).Connect(t, "k")
		c.WantRows(t, "SELECT "+asText+" FROM s ORDER BY g", `[["`+zero+`"],["0.4"],["0.3"]]`)
		c.WantRows(t, withInteger(e, "SELECT CASE WHEN n > 9e18 THEN 1 ELSE CAST(n AS INTEGER) END FROM s ORDER BY g"), `[[1],[-10],[0]]`)
	})
}

func TestASummaryFollowsItsSourceOfflineAndBack(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		const spare, lose = "; CREATE TABLE spare (id INTEGER)", "ALTER TABLE employees RENAME COLUMN salary TO wage"
		config := harness.ReplaceEach(t, summariesConfig, "roles:", "  - {name: spare, table: spare, columns: [id]}\nroles:",
			"{name: finance, datasets: [pay]}", "{name: finance, datasets: [pay, spare]}")
		s := e.Load(t, employees+spare).Serve(t, config)
		finance := s.Connect(t, "finance")
		answers := func(want string) func() bool {
			return func() bool {
				text, _ := finance.Try(t, "warehouse_run_sql", harness.Args{"sql": "SELECT sum(people) FROM pay"})
				if strings.Contains(text, "employees") {
					t.Errorf("the reply names the source: %s", text)
				}
				return strings.Contains(text, want)
			}
		}
		s.Change(t, employees+spare, lose)
		harness.Eventually(t, "the summary is offline", answers("unavailable: dataset pay"))
		finance.WantRows(t, "SELECT count(*) FROM spare", `[[0]]`)
		s.Change(t, employees+spare+"; "+lose, "ALTER TABLE employees RENAME COLUMN wage TO salary")
		harness.Eventually(t, "the summary is back", answers("[[13]]"))
	})
}

func TestASummarysGroupsDoNotMoveWithTheSessionsZone(t *testing.T) {
	t.Parallel()
	c := harness.Postgres.Serve(t, `
		DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET timezone = ''America/New_York''', current_database()); END $$;
		CREATE TABLE t (id int, at timestamptz, pay int);
		INSERT INTO t VALUES (1, '2026-01-02 02:00+00', 1), (2, '2026-01-02 12:00+00', 1),
			(3, '2026-01-02 12:00+00', 1), (4, '2026-01-02 12:00+00', 1)`, `
datasets:
  - {name: t, table: t, columns: [id, {name: day, sql: "at::date"}, pay]}
  - {name: s, time_column: day, summary: {of: t, by: [day], person: id, min_group: 3, means: {pay: {step: 1}}}}
roles: [{name: r, datasets: [s]}]
keys:`+harness.KeyEntry("k", "r", "")).Connect(t, "k")
	c.WantRows(t, "SELECT people FROM s", `[[4]]`)
	got := c.QueryMetrics(t, harness.Args{"dataset": "s", "metrics": "people", "time_grain": "day"})
	if !strings.HasSuffix(string(got.Rows), ",4]]") {
		t.Errorf("by day: %s", got.Rows)
	}
}
