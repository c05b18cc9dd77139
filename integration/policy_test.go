package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const peopleScript = `
CREATE TABLE people (id int NOT NULL, "Größe" int, name text, region text, born date, kind int, note text, pay decimal(8,2), tax decimal(8,2), active boolean);
INSERT INTO people VALUES
  (1, 170, 'O''Brien', 'EU', '1990-01-31', 1, 'mail ann.łoś@example.com or call +49 711 2842222', 100.50, 10, true),
  (2, 180, 'a\b', 'eu', '1991-02-28', 2, 'order 12345 of 2020-01-15', 200, 20, false),
  (3, NULL, NULL, 'UK', NULL, NULL, NULL, 300, 30, NULL),
  (4, 160, 'a%b', NULL, '1992-03-01', 3, 'x', 400, 40, true);
CREATE TABLE visits (person_id int, site text);
INSERT INTO visits VALUES (1, 'web'), (2, 'web'), (2, 'app'), (3, 'app')`

// conditionCases gives the ids that each row filter admits, on every engine.
var conditionCases = [][2]string{
	{`"Größe" > 165`, "1,2"},
	{`"region" <> 'EU'`, "2,3"},
	{`name = 'O''Brien'`, "1"},
	{`name = 'a\b'`, "2"},
	{`name LIKE 'a\%'`, "2"},
	{`name LIKE 'a_b'`, "2,4"},
	{`region LIKE 'E%'`, "1"},
	{`region NOT LIKE 'E%'`, "2,3"},
	{`born BETWEEN '1990-01-31' AND '1991-02-28'`, "1,2"},
	{`born < '1991-02-28 12:00'`, "1,2"},
	{`kind IS NULL OR NOT kind IN (1, 2)`, "3,4"},
	{`kind > 1.5 AND pay <= 200`, "2"},
	{`active`, "1,4"},
	{`NOT active`, "2"},
	{`false`, ""},
	{`net > 200`, "3,4"},
	{`id = :id`, "2"},
	{`name = :quote`, ""},
	{`region IN ::regions`, "1,3"},
	{`region NOT IN ::regions`, "2"},
	{`region NOT IN ::nothing`, ""},
	{`NOT (region IN ::nothing) OR id = 1`, ""},
	{`:id = 2 AND id < 3`, "1,2"},
	{`id IN (SELECT person_id FROM visits WHERE site = 'app')`, "2,3"},
	{`id NOT IN (SELECT person_id FROM visits)`, "4"},
}

func TestConditionsMeanTheSameOnEveryEngine(t *testing.T) {
	roles, keys := "roles:", "\nkeys:"
	for i, c := range conditionCases {
		name := fmt.Sprint("r", i)
		roles += fmt.Sprintf("\n  - {name: %s, datasets: [people], row_filters: {people: %q}}", name, c[0])
		keys += keyEntry(name, name, `attributes: {id: 2, regions: [EU, UK], nothing: [], quote: "' OR 1=1 --"}`)
	}
	onEachEngine(t, func(t *testing.T, e engine) {
		s := e.serve(t, peopleScript, `
datasets:
  - {name: people, table: people, columns: [id, {name: net, sql: pay - tax, conditions_only: true}]}
  - {name: visits, table: visits, columns: [person_id]}
`+roles+keys)
		for i, c := range conditionCases {
			rows := string(s.connect(t, fmt.Sprint("r", i)).sql(t, "SELECT * FROM people ORDER BY id").Rows)
			if got := strings.NewReplacer("[", "", "]", "").Replace(rows); got != c[1] {
				t.Errorf("%s admits %q, want %q", c[0], got, c[1])
			}
		}
	})
}

const peopleConfig = `
datasets:
  - name: people
    table: people
    primary_key: [id]
    columns:
      - id
      - Größe
      - {name: name, pii_when: "kind IN (1, 3)"}
      - {name: region, pii_when: kind = 1}
      - {name: born, pii: true}
      - {name: kind, pii: true}
      - {name: note, free_text: true}
      - pay
      - {name: net, sql: pay - tax}
      - {name: raw_note, sql: note, pii: false}
    metrics: [{name: people, sql: count(*)}, {name: total_net, sql: sum(net)}]
roles:
  - {name: analyst, datasets: "*"}
  - {name: cleared, datasets: "*", pii_clearance: true, row_filters: {people: id < 3}}
  - {name: outsider, datasets: "*", hidden_columns: {people: [pay]}, run_sql: false}
  - {name: tenant, datasets: "*", pseudonym_scope: ":tenant"}
keys:`

func TestColumnsAreProtected(t *testing.T) {
	config := peopleConfig + keyEntry("analyst", "analyst", "") + keyEntry("cleared", "cleared", "") +
		keyEntry("outsider", "outsider", "") + keyEntry("tenant", "tenant", "attributes: {tenant: 42}")
	onEachEngine(t, func(t *testing.T, e engine) {
		s := e.serve(t, peopleScript, config)
		analyst := s.connect(t, "analyst")
		p := func(value string) string { return pseudonym("analyst", value) }

		analyst.wantRows(t, `SELECT born, kind FROM people WHERE id IN (1, 3) ORDER BY id`, fmt.Sprintf(`[[%q,%q],[null,null]]`, p("1990-01-31"), p("1")))
		analyst.wantRows(t, `SELECT name FROM people ORDER BY id`, fmt.Sprintf(`[[%q],["a\\b"],[null],[%q]]`, p("O'Brien"), p("a%b")))
		analyst.wantRows(t, `SELECT region FROM people WHERE id = 3`, fmt.Sprintf(`[[%q]]`, p("UK")))
		analyst.wantRows(t, `SELECT replace(note, '@', ' at ') FROM people WHERE id < 3 ORDER BY id`, `[["mail [email] or call [phone]"],["order 12345 of 2020-01-15"]]`)
		analyst.wantRows(t, `SELECT count(*) FROM people WHERE note LIKE '%example%'`, `[[0]]`)
		analyst.wantRows(t, `SELECT "Größe" FROM people WHERE net < 100`, `[[170]]`)
		analyst.wantSQLRefusal(t, "SELECT tax FROM people", "query_failed")
		if got := analyst.sql(t, "SELECT raw_note FROM people WHERE id = 1"); got.RedactedValues != 1 || string(got.Rows) != `[["mail [email] or call +49 711 2842222"]]` {
			t.Errorf("an unmarked address comes back as %+v", got)
		}

		s.connect(t, "tenant").wantRows(t, "SELECT kind FROM people WHERE id = 1", fmt.Sprintf(`[[%q]]`, pseudonym("42", "1")))
		s.connect(t, "cleared").wantRows(t, "SELECT name, substr(note, 1, 24) FROM people ORDER BY id", `[["O'Brien","mail ann.łoś@example.com"],["a\\b","order 12345 of 2020-01-1"]]`)

		outsider := s.connect(t, "outsider")
		described, _ := outsider.try(t, "warehouse_describe_dataset", args{"dataset": "people"})
		listed, _ := outsider.try(t, "warehouse_list_datasets", args{})
		if text := described + listed; strings.Contains(text, `"pay"`) || strings.Contains(text, `net"`) || !strings.Contains(text, p("1")[:4]) {
			t.Errorf("a role without pay sees %s", text)
		}
		outsider.wantRefusal(t, "warehouse_query_metrics", args{"dataset": "people", "metrics": "total_net"}, "invalid_argument: there is no metric")
		outsider.wantRefusal(t, "warehouse_query_metrics", args{"dataset": "people", "metrics": "people", "dimensions": "net"}, "invalid_argument: there is no column")
		for tool := range outsider.Tools(t.Context(), nil) {
			if tool.Name == "warehouse_run_sql" {
				t.Error("the SQL tool is listed for a role without it")
			}
		}
	})
}

func TestMistakesStopTheStart(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e engine) {
		connection, env := e.load(t, peopleScript)
		config := writeFile(t, "c.yaml", "connection: "+connection+`
datasets:
  - {name: a, table: peeple, columns: [id]}
  - {name: b, table: people, columns: [id, regoin]}
  - {name: c, table: people, columns: [id, {name: x, sql: nope + 1}, {name: kind, free_text: true}]}
  - {name: d, table: people, time_column: id, columns: [id], metrics: [{name: m, sql: sum(pay)}, {name: ok, sql: count(*)}]}
  - {name: e, sql: SELECT nope FROM people, columns: [id]}
  - {name: f, table: people, columns: [id]}
roles:
  - {name: r1, datasets: [d], row_filters: {d: "\"Regoin\" <> 'x'"}}
  - {name: r2, datasets: [f], row_filters: {f: "born > 'yesterday'"}}
  - {name: r3, datasets: [f], row_filters: {f: "id = :id"}}
keys:`+keyEntry("k", "r3", "attributes: {id: abc}"))
		out, err := command(t, "warehouse-mcp", env, "--config", config, "--role", "r1").CombinedOutput()
		if err == nil {
			t.Fatalf("it started: %s", out)
		}
		lines := strings.Split(strings.TrimSpace(string(out)), "\n")
		want := [][2]string{
			{":3:", "no table or view peeple"}, {":4:", `did you mean "region"`}, {":5:", "refuses column x"}, {":5:", "need a text column"},
			{":6:", "time_column id"}, {":6:", "metric m "}, {":7:", "refuses its sql"},
			{":10:", `no column "Regoin"`}, {":11:", "does not fit born"}, {":14:", "attribute id"},
		}
		for _, w := range want {
			if !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, "c.yaml"+w[0]) && strings.Contains(line, w[1]) }) {
				t.Errorf("no line %s with %q", w[0], w[1])
			}
		}
		if t.Failed() || len(lines) != len(want) {
			t.Errorf("the output is:\n%s", out)
		}
	})
}
