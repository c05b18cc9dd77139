package engines

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

const savedTables = `
CREATE TABLE sales (id int, region text, country text, amount numeric(10,2), units int, rate double precision, paid boolean,
	day date, sold timestamp, note text);
INSERT INTO sales VALUES
	(1, 'north', 'DE', 10.50, 3, 0.1, true, '2024-03-01', '2024-03-01 00:00:00', 'red wine'),
	(2, 'north', 'FR', 20.25, 5, 0.2, false, '2024-03-02', '2024-03-02 10:30:00', 'it''s white'),
	(3, 'north', 'US', 30.00, 7, 0.3, true, '2024-03-03', '2024-03-03 23:59:59', 'beer'),
	(4, 'south', 'DE', 40.00, 0, 0.4, true, '2024-03-02', '2024-03-02 10:30:00', 'hidden wine')`

const savedPolicy = `
datasets: [{name: sales, table: sales, columns: [id, region, country, amount, units, rate, paid, day, sold, note]}]
roles: [{name: north, datasets: [sales], run_sql: false, queries: "*", row_filters: {sales: region = 'north'}}]
`

// savedCase is a query with the one parameter p.
type savedCase struct {
	parameter, sql string
	argument       any
	rows           string
}

func idsWhere(condition string) string {
	return "SELECT id FROM sales WHERE " + condition + " ORDER BY id"
}

func wantSavedRows(t *testing.T, db harness.Database, policy string, cases []savedCase) {
	t.Helper()
	config := policy + "keys:" + harness.KeyEntry("north", "north", "") + "\nqueries:"
	for i, c := range cases {
		config += fmt.Sprintf("\n- {name: q%d, parameters: [{name: p, type: %s}], sql: %q}", i, c.parameter, c.sql)
	}
	checked := harness.Run(t, append(db.Env, "WAREHOUSE_MCP_PII_SALT="+harness.Salt), "", "check", "--config",
		db.ConfigFile(t, strings.Replace(config, `queries: "*"`, "queries: ["+queryNames(len(cases))+"]", 1)))
	checked.Want(t, 0)
	north := db.Serve(t, config).Connect(t, "north")
	for i, c := range cases {
		t.Run(c.sql, func(t *testing.T) {
			table := harness.Call[harness.Table](t, north, fmt.Sprint("q", i), harness.Args{"p": c.argument})
			if string(table.Rows) != c.rows || strings.Contains(strings.Join(table.Columns, ""), "_gw") {
				t.Errorf("with %.100v\n got %v %s\nwant %s", c.argument, table.Columns, table.Rows, c.rows)
			}
		})
	}
}

func queryNames(count int) (list string) {
	for i := range count {
		list += fmt.Sprintf("q%d, ", i)
	}
	return list
}

func TestSavedQueriesBindArgumentsWhereverAValueCanStand(t *testing.T) {
	t.Parallel()
	thousand := make([]int, 1000)
	for i := range thousand {
		thousand[i] = i + 2
	}
	everywhere := []savedCase{
		{"text", idsWhere("country = {{p}}"), "DE", "[[1]]"},
		{"text", idsWhere("note = {{ p }}"), "it's white", "[[2]]"},
		{"text", idsWhere("country = {{p}} /* not {{q}} */"), `' OR ''='\`, "[]"},
		{"text", idsWhere("{{p}} = '' OR country = {{p}}"), "", "[[1],[2],[3]]"},
		{"text", idsWhere("{{p}} IS NOT NULL AND concat(country, {{p}}) = 'DEx'"), "x", "[[1]]"},
		{"text", idsWhere("note LIKE {{p}}"), "%wine", "[[1]]"},
		{"text", idsWhere("note LIKE '%' || {{p}} || '%'"), "wi", "[[1]]"},
		{"text", "SELECT {{p}}, upper({{p}}) FROM sales WHERE id = 1", "日{{p}}$1", `[["日{{p}}$1","日{{P}}$1"]]`},
		{"text", "SELECT country = {{p}} AS home, count(*) AS n FROM sales GROUP BY 1 ORDER BY n", "x", "[[false,3]]"},
		{"text, list: true", idsWhere("country IN ({{p}})"), []string{"DE", "US"}, "[[1],[3]]"},
		{"text, list: true", idsWhere("country NOT IN ('FR', {{p}})"), "DE", "[[3]]"},
		{"integer, list: true", idsWhere("id IN ({{p}})"), []int{2, 3, 4}, "[[2],[3]]"},
		{"text", idsWhere("id = {{p}}"), "2", "[[2]]"},
		{"integer", "SELECT id FROM sales ORDER BY id LIMIT {{p}}", 2, "[[1],[2]]"},
		{"integer", "SELECT id FROM sales ORDER BY id LIMIT {{p}} OFFSET {{p}}", "1", "[[2]]"},
		{"integer", idsWhere("amount>{{p}}AND id>-{{p}}"), 20, "[[2],[3]]"},
		{"integer", idsWhere("id < {{p}}"), "9223372036854775807", "[[1],[2],[3]]"},
		{"integer", "SELECT substr(note, 1, {{p}}) AS part, units-{{p}} AS rest FROM sales WHERE id = 1", 3, `[["red",0]]`},
		{"number", idsWhere("amount = {{p}}"), 20.25, "[[2]]"},
		{"number", idsWhere("rate = {{p}}"), 0.1, "[[1]]"},
		{"number", idsWhere("units > {{p}}"), 4.5, "[[2],[3]]"},
		{"number", idsWhere("units / {{p}} > 2"), 2, "[[2],[3]]"},
		{"number", "SELECT id FROM sales GROUP BY id HAVING sum(amount) * {{p}} > 31", 1.5, "[[3]]"},
		{"number", idsWhere("coalesce(amount, {{p}}) = 20.25 AND amount > {{p}}"), 20.2, "[[2]]"},
		{"integer", idsWhere("coalesce(amount, {{p}}) = 20.25"), 1 << 40, "[[2]]"},
		{"text", idsWhere("day > {{p}}"), "2024-03-02", "[[3]]"},
		{"boolean", idsWhere("paid = {{p}}"), false, "[[2]]"},
		{"boolean", idsWhere("{{p}} OR id = 1"), "false", "[[1]]"},
		{"date", idsWhere("day = {{p}}"), "2024-03-02", "[[2]]"},
		{"date", idsWhere("sold <= {{p}}"), "2024-03-01", "[[1]]"},
		{"date", idsWhere("{{p}} BETWEEN day AND sold"), "2024-03-02", "[[2]]"},
		{"date, list: true", idsWhere("sold IN ({{p}})"), []string{"2024-03-01", "2024-03-02"}, "[[1]]"},
		{"date", "WITH s AS (SELECT id, max(sold) AS sold FROM sales GROUP BY id) SELECT id FROM s WHERE sold > {{p}}", "2024-03-03", "[[3]]"},
		{"timestamp", idsWhere("sold = {{p}}"), "2024-03-02T12:30:00+02:00", "[[2]]"},
		{"timestamp", idsWhere("sold BETWEEN {{p}} AND {{p}}"), "2024-03-02 10:30", "[[2]]"},
		{"timestamp", idsWhere("day >= {{p}}"), "2024-03-02T00:00:01Z", "[[3]]"},
	}
	byEngine := map[string][]savedCase{
		"postgres": {
			{"integer", idsWhere("day + {{p}} = DATE '2024-03-03'"), 2, "[[1]]"},
			{"integer", idsWhere("sold < DATE '2024-03-04' - make_interval(days => {{p}})"), 2, "[[1]]"},
			{"text", "SELECT date_trunc({{p}}, sold), count(*) FROM sales GROUP BY date_trunc({{p}}, sold)", "year", `[["2024-01-01T00:00:00",3]]`},
			{"text, list: true", idsWhere("country = ANY (ARRAY[{{p}}])"), []string{"FR"}, "[[2]]"},
			{"integer", "SELECT id FROM sales ORDER BY id FETCH FIRST {{p}} ROWS ONLY", 1, "[[1]]"},
		},
		"duckdb": {
			{"integer", idsWhere("day + {{p}} = DATE '2024-03-03'"), 2, "[[1]]"},
			{"integer", idsWhere("sold < DATE '2024-03-04' - INTERVAL {{p}} DAY"), 2, "[[1]]"},
			{"text", "SELECT date_trunc({{p}}, sold), count(*) FROM sales GROUP BY date_trunc({{p}}, sold)", "year", `[["2024-01-01T00:00:00",3]]`},
			{"text, list: true", "FROM sales SELECT id WHERE list_contains([{{p}}], country)", []string{"FR"}, "[[2]]"},
		},
		"sqlite": {
			{"integer", idsWhere("date(day, {{p}} || ' days') = '2024-03-03'"), 2, "[[1]]"},
			{"timestamp", idsWhere("datetime(sold) >= {{p}}"), "2024-03-03T23:59:59Z", "[[3]]"},
		},
		"mysql": {
			{"integer", idsWhere("day + INTERVAL {{p}} DAY = DATE '2024-03-03'"), 2, "[[1]]"},
			{"integer", "SELECT id FROM sales ORDER BY id LIMIT {{p}}, {{p}}", 1, "[[2]]"},
			{"integer", "SELECT units DIV {{p}} AS n FROM sales WHERE id = 3", 2, "[[3]]"},
			{"text", idsWhere(`note <=> {{p}} || note = "it\'s white" # {{q}}` + "\n"), "BEER", "[[2],[3]]"},
			{"text", "SELECT DATE_FORMAT(sold, {{p}}) AS y, count(*) FROM sales GROUP BY y", "%Y", `[["2024",3]]`},
		},
		"bigquery": {
			{"integer", idsWhere("day = DATE_SUB(DATE '2024-03-03', INTERVAL {{p}} DAY)"), 2, "[[1]]"},
			{"text, list: true", idsWhere("country IN UNNEST([{{p}}])"), []string{"FR"}, "[[2]]"},
		},
	}
	harness.OnEach(t, harness.WithMySQL(harness.AllEngines), func(t *testing.T, e harness.Engine) {
		t.Parallel()
		cases := slices.Concat(everywhere, byEngine[e.Kind])
		if e.Kind != "bigquery" { // its stand-in would take minutes
			cases = append(cases, savedCase{"integer, list: true", idsWhere("id IN ({{p}})"), thousand, "[[2],[3]]"})
		}
		for i := range cases {
			if e.Kind == "sqlite" || e.Kind == "mysql" { // they have no booleans
				cases[i].rows = strings.ReplaceAll(cases[i].rows, "false", "0")
			}
			if e.Kind == "mysql" {
				cases[i].sql = strings.Replace(cases[i].sql, "'%' || {{p}} || '%'", "CONCAT('%', {{p}}, '%')", 1)
			}
		}
		wantSavedRows(t, e.Load(t, savedTables), savedPolicy, cases)
	})
}

func TestSavedQueriesCompareWithAnEnginesOwnTypes(t *testing.T) {
	t.Parallel()
	const token = "0a1b2c3d-0000-4000-8000-00000000000f"
	const policy = `
datasets: [{name: sales, table: sales, columns: [id, region, mood, token, name, sold]}]
roles: [{name: north, datasets: [sales], queries: "*", row_filters: {sales: region = 'north'}}]
`
	const rows = `; INSERT INTO sales VALUES (1, 'north', 'sad', '` + token + `', 'Ann', '2024-03-01T10:00:00Z'),
		(2, 'north', 'glad', NULL, 'sad', '2024-03-01T23:00:00-02:00')`
	tables := map[string]string{
		"postgres": "CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('sad', 'glad'); " +
			"CREATE TABLE sales (id int, region text, mood mood, token uuid, name citext, sold timestamptz)",
		"duckdb": "CREATE TABLE sales (id int, region text, mood ENUM ('sad', 'glad'), token uuid, name text COLLATE NOCASE, sold timestamptz)",
		"sqlite": "CREATE TABLE sales (id int, region text, mood text, token uuid, name text COLLATE NOCASE, sold datetime)",
		"mysql": "CREATE TABLE sales (id int, region text, mood ENUM ('sad', 'glad'), token char(36), name text COLLATE latin1_german1_ci, " +
			"sold timestamptz)",
	}
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		script := tables[e.Kind] + rows
		if e.Kind == "mysql" { // MariaDB reads no offset
			script = strings.NewReplacer(":00Z", ":00", "01T23:00:00-02:00", "02T01:00:00").Replace(script)
		}
		wantSavedRows(t, e.Load(t, script), policy, []savedCase{
			{"text", idsWhere("mood = {{p}}"), "glad", "[[2]]"},
			{"text", idsWhere("mood = {{p}} OR name = {{p}}"), "sad", "[[1],[2]]"},
			{"text, list: true", idsWhere("coalesce(mood, 'sad') IN ({{p}})"), []string{"sad", "glad"}, "[[1],[2]]"},
			{"text", idsWhere("token = {{p}}"), token, "[[1]]"},
			{"text", idsWhere("name = {{p}}"), "ANN", "[[1]]"},
			{"date", idsWhere("sold >= {{p}}"), "2024-03-02", "[[2]]"},
			{"timestamp", idsWhere("sold = {{p}}"), "2024-03-01T11:00:00+01:00", "[[1]]"},
			{"timestamp", idsWhere("sold <= {{p}}"), "2024-03-01T10:00:00", "[[1]]"},
		})
	})
}
