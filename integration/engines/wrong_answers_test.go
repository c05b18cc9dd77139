package engines

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

const (
	payScript = `CREATE TABLE staff (id int, email text, salary int, team text, note text, nick text);
		INSERT INTO staff VALUES (1, 'a@x.com', 250000, 'ops', 'from a@x.com', 'al'), (2, 'b@y.com', 90000, 'ops', 'from b@y.com', 'bo'),
		  (3, NULL, 90000, 'law', 'hello', 'bo')`
	payConfig = `
datasets:
  - name: staff
    table: staff
    columns: [id, team, {name: email, pii: true}, {name: salary, pii: true}, {name: note, free_text: true}, {name: nick, pii_when: id > 2}]
    metrics: [{name: n, sql: count(*)}, {name: people, sql: count(DISTINCT email)}, {name: top, sql: max(salary)}]
roles: [{name: masked, datasets: "*"}, {name: cleared, datasets: "*", pii_clearance: true}]
keys:`
)

func servePay(t *testing.T, e harness.Engine) (masked, cleared harness.Client) {
	s := e.Serve(t, payScript, payConfig+harness.KeyEntry("masked", "masked", "")+harness.KeyEntry("cleared", "cleared", ""))
	return s.Connect(t, "masked"), s.Connect(t, "cleared")
}

func staffRequest(changes harness.Args) harness.Args {
	return harness.Args{"dataset": "staff", "metrics": "n"}.With(changes)
}

func wantNotice(t *testing.T, asked any, got harness.Table, want string) {
	t.Helper()
	if !strings.Contains(got.Notice, want) || (got.Notice == "") != (want == "") {
		t.Errorf("%v\n got the notice %q\nwant %q", asked, got.Notice, want)
	}
}

func TestAMetricFilterComparesAPseudonymOnlyWithAPseudonym(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.AllEngines), func(t *testing.T, e harness.Engine) {
		masked, cleared := servePay(t, e)
		var seen [1][1]string
		harness.NoError(t, json.Unmarshal(masked.RunSQL(t, "SELECT salary FROM staff WHERE id = 2").Rows, &seen))
		for _, filter := range [][]harness.Args{
			harness.Where("salary", ">", 200000), harness.Where("salary", "=", 250000), harness.Where("email", "like", "%@x.com"),
			harness.Where("salary", "not in", []string{"90000"}), harness.Where("top", ">", 200000),
		} {
			request := staffRequest(harness.Args{"filters": filter})
			if text := masked.WantRefusal(t, "warehouse_query_metrics", request, "invalid_argument"); !strings.Contains(text, "pseudonyms") {
				t.Errorf("%v gives %s", filter, text)
			}
			if got := cleared.QueryMetrics(t, request); got.RowCount != 1 || got.Notice != "" {
				t.Errorf("%v gives a cleared role %+v", filter, got)
			}
		}
		for want, filter := range map[string][]harness.Args{
			"[[2]]": harness.Where("salary", "=", seen[0][0]), "[[1]]": harness.Where("email", "is null", nil),
			"[[3]]": harness.Where("team", "like", "%"),
		} {
			if got := masked.QueryMetrics(t, staffRequest(harness.Args{"filters": filter})); string(got.Rows) != want || got.Notice != "" {
				t.Errorf("%v gives %s and %q, want %s", filter, got.Rows, got.Notice, want)
			}
		}
	})
}

func TestAReplySaysWhenItWorkedOnMaskedValues(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.AllEngines), func(t *testing.T, e harness.Engine) {
		masked, cleared := servePay(t, e)
		ofCounting := ""
		if e.Kind == "mysql" { // its text ignores case, and pseudonyms do not
			ofCounting = "merge or split the real ones: pseudonyms in staff.email"
		}
		for sql, want := range map[string]string{
			"SELECT id FROM staff ORDER BY salary DESC LIMIT 1":                        "pseudonyms in staff.salary",
			"WITH s AS (SELECT salary AS pay FROM staff) SELECT max(pay) FROM s":       "pseudonyms in staff.salary",
			"SELECT count(*) FROM staff WHERE email LIKE '%@x.com'":                    "pseudonyms in staff.email",
			"SELECT count(*) FROM staff WHERE nick = 'bo'":                             "pseudonyms in some rows of staff.nick",
			"SELECT count(DISTINCT note) FROM staff":                                   "merge or split the real ones: redacted text in staff.note",
			"SELECT * FROM staff WHERE email IS NOT NULL ORDER BY id":                  "",
			"SELECT salary, count(DISTINCT email) FROM staff GROUP BY 1 ORDER BY 2":    ofCounting,
			"SELECT count(*) FROM staff a JOIN staff b ON a.salary = b.salary AND 1=1": "",
		} {
			wantNotice(t, sql, masked.RunSQL(t, sql), want)
			wantNotice(t, sql, cleared.RunSQL(t, sql), "")
		}
		for _, test := range []struct {
			request harness.Args
			want    string
		}{
			{harness.Args{"metrics": "top"}, "pseudonyms in staff.salary"},
			{harness.Args{"dimensions": "salary", "order_by": "salary"}, "pseudonyms in staff.salary"},
			{harness.Args{"dimensions": "note"}, "redacted text in staff.note"},
			{harness.Args{"filters": harness.Where("note", "like", "%@x.com")}, "redacted text in staff.note"},
			{harness.Args{"filters": harness.Where("nick", "=", "bo")}, "some rows of staff.nick"},
			{harness.Args{"metrics": "people", "dimensions": "salary"}, ofCounting},
		} {
			wantNotice(t, test.request, masked.QueryMetrics(t, staffRequest(test.request)), test.want)
			wantNotice(t, test.request, cleared.QueryMetrics(t, staffRequest(test.request)), "")
		}
	})
}

func TestAMetricFiltersLikeMindsCaseAsItsColumnDoes(t *testing.T) {
	t.Parallel()
	caseBlind := map[string]string{"postgres": "citext", "duckdb": "text COLLATE NOCASE", "sqlite": "text COLLATE NOCASE",
		"mysql": "text COLLATE utf8mb4_unicode_ci"}
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		script := "CREATE TABLE staff (blind " + caseBlind[e.Kind] + ", note " + caseBlind[e.Kind] + `, exact text);
			INSERT INTO staff VALUES ('Ab', 'Ab', 'Ab'), ('aB', 'aB', 'aB'), ('x', 'x', 'C:\temp')`
		if e.Name == "postgres" {
			script = "CREATE EXTENSION citext; " + script
		}
		s := e.Serve(t, mindingCase(e, script), `
datasets: [{name: staff, table: staff, columns: [blind, exact, {name: note, free_text: true}], metrics: [{name: n, sql: count(*)}]}]
roles: [{name: all, datasets: "*"}, {name: some, datasets: "*", row_filters: {staff: "blind LIKE 'a%'"}}]
keys:`+harness.KeyEntry("all", "all", "")+harness.KeyEntry("some", "some", ""))
		c := s.Connect(t, "all")
		for _, test := range [][3]string{{"blind", "a%", "[[2]]"}, {"note", "a%", "[[2]]"}, {"exact", "a%", "[[1]]"},
			{"exact", `C:\t%`, "[[1]]"}} {
			got := c.QueryMetrics(t, staffRequest(harness.Args{"filters": harness.Where(test[0], "like", test[1])}))
			if string(got.Rows) != test[2] {
				t.Errorf("%q gives %s", test, got.Rows)
			}
			c.WantRows(t, got.SQL, test[2])
		}
		s.Connect(t, "some").WantRows(t, "SELECT exact FROM staff", `[["aB"]]`)
	})
}

func TestAMetricsReplyNamesAKeyThatRepeats(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.AllEngines), func(t *testing.T, e harness.Engine) {
		s := e.Serve(t, `CREATE TABLE orders (customer int, amount int); INSERT INTO orders VALUES (1, 5), (2, 6);
			CREATE TABLE loose (id int, city text); INSERT INTO loose VALUES (1, 'a'), (1, 'b'), (2, 'a'), (NULL, 'a'), (NULL, 'a');
			CREATE TABLE keyed (id int UNIQUE, city text); INSERT INTO keyed VALUES (1, 'a'), (2, 'a')`, `
datasets:
  - {name: loose, table: loose, primary_key: [id], columns: [id, city]}
  - {name: keyed, table: keyed, primary_key: [id], columns: [id, city]}
  - name: orders
    table: orders
    columns: [customer, amount]
    metrics: [{name: total, sql: sum(amount)}]
    references: [{name: loose, dataset: loose, columns: {customer: id}}, {name: keyed, dataset: keyed, columns: {customer: id}}]
roles: [{name: all, datasets: "*"}, {name: city, datasets: "*", row_filters: {loose: "city = 'a'", keyed: true, orders: true}}]
keys:`+harness.KeyEntry("all", "all", "")+harness.KeyEntry("city", "city", ""))
		for _, test := range [][3]string{
			{"all", "loose.city", "The key id of dataset loose is not unique: 1 of its values"},
			{"all", "keyed.city", ""},
			// The second row of that key is hidden, and so is its effect.
			{"city", "loose.city", ""},
		} {
			got := s.Connect(t, test[0]).QueryMetrics(t, harness.Args{"dataset": "orders", "metrics": "total", "dimensions": test[1]})
			wantNotice(t, test, got, test[2])
			if test[2] == "" && string(got.Rows) != `[["a",11]]` {
				t.Errorf("%q gives %s", test, got.Rows)
			}
		}
	})
}

func TestAKeyRepeatsUnderTheCollationOfTheColumnThatRefersToIt(t *testing.T) {
	t.Parallel()
	const script = `CREATE TABLE staff (blind text COLLATE NOCASE, exact text); INSERT INTO staff VALUES ('a', 'a');
		CREATE TABLE teams (code text PRIMARY KEY); INSERT INTO teams VALUES ('a'), ('A')`
	const config = `
datasets:
  - {name: teams, table: teams, primary_key: [code], columns: [code]}
  - name: staff
    table: staff
    columns: [blind, exact]
    metrics: [{name: n, sql: count(*)}]
    references: [{name: by_blind, dataset: teams, columns: {blind: code}}, {name: by_exact, dataset: teams, columns: {exact: code}}]
roles: [{name: all, datasets: "*"}]
keys:`
	for _, e := range []harness.Engine{harness.SQLite, harness.DuckDB} {
		c := e.Serve(t, script, config+harness.KeyEntry("all", "all", "")).Connect(t, "all")
		for path, want := range map[string]string{"by_blind.code": "The key code of dataset teams is not unique", "by_exact.code": ""} {
			wantNotice(t, e.Name+" "+path, c.QueryMetrics(t, staffRequest(harness.Args{"dimensions": path})), want)
		}
	}
}

func TestLikeOnANondeterministicCollationIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	c := harness.Postgres.Load(t,
		caseBlindCollation+`CREATE TABLE staff (name text COLLATE blind); INSERT INTO staff VALUES ('Ab')`).Serve(t, `
datasets: [{name: staff, table: staff, columns: [name], metrics: [{name: n, sql: count(*)}]}]
roles: [{name: all, datasets: "*"}]
keys:`+harness.KeyEntry("all", "all", "")).Connect(t, "all")
	request := staffRequest(harness.Args{"filters": harness.Where("name", "like", "a%")})
	if text := c.WantRefusal(t, "warehouse_query_metrics", request, "query_failed"); !strings.Contains(text, "nondeterministic collation") {
		t.Errorf("got %s", text)
	}
	c.WantRows(t, `SELECT name FROM staff WHERE name COLLATE "C" ILIKE 'a%'`, `[["Ab"]]`)
}

func TestAMetricsResultHasDistinctNames(t *testing.T) {
	t.Parallel()
	c := harness.SQLite.Serve(t,
		"CREATE TABLE staff (day date, period text); INSERT INTO staff VALUES ('2025-01-02', 'a'), ('2025-02-02', 'b')", `
datasets: [{name: staff, table: staff, time_column: day, columns: [day, period], metrics: [{name: n, sql: count(*)}]}]
roles: [{name: all, datasets: "*"}]
keys:`+harness.KeyEntry("all", "all", "")).Connect(t, "all")
	got := c.QueryMetrics(t, staffRequest(harness.Args{"time_grain": "year", "dimensions": "period", "order_by": "staff.period"}))
	if !slices.Equal(got.Columns, []string{"period", "staff.period", "n"}) ||
		string(got.Rows) != `[["2025-01-01","b",1],["2025-01-01","a",1]]` {
		t.Errorf("got %q and %s", got.Columns, got.Rows)
	}
	if got := c.QueryMetrics(t, staffRequest(harness.Args{"dimensions": "period"})); got.Columns[0] != "period" {
		t.Errorf("without a grain the columns are %q", got.Columns)
	}
}
