package security

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

func TestColumnsAreProtected(t *testing.T) {
	t.Parallel()
	config := fixture.PeopleConfig + harness.KeyEntry("analyst", "analyst", "") + harness.KeyEntry("cleared", "cleared", "") +
		harness.KeyEntry("outsider", "outsider", "") + harness.KeyEntry("tenant", "tenant", "attributes: {tenant: 42}")
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		s := e.Serve(t, fixture.PeopleScript, config)
		analyst := s.Connect(t, "analyst")
		p := func(value string) string { return harness.Pseudonym("analyst", value) }

		analyst.WantRows(t, `SELECT born, kind FROM people WHERE id IN (1, 3) ORDER BY id`,
			fmt.Sprintf(`[[%q,%q],[null,null]]`, p("1990-01-31"), p("1")))
		analyst.WantRows(t, `SELECT name FROM people ORDER BY id`, fmt.Sprintf(`[[%q],["a\\b"],[null],[%q]]`, p("O'Brien"), p("a%b")))
		analyst.WantRows(t, `SELECT region FROM people WHERE id = 3`, fmt.Sprintf(`[[%q]]`, p("UK")))
		analyst.WantRows(t, `SELECT replace(note, '@', ' at ') FROM people WHERE id < 3 ORDER BY id`,
			`[["mail [email] or call [phone]"],["order 12345 of 2020-01-15"]]`)
		analyst.WantRows(t, `SELECT count(*) FROM people WHERE note LIKE '%example%'`, `[[0]]`)
		height := `"Größe"`
		if e.Kind == "mysql" {
			height = "`Größe`"
		}
		analyst.WantRows(t, "SELECT "+height+" FROM people WHERE net < 100", `[[170]]`)
		analyst.WantSQLRefusal(t, "SELECT tax FROM people", "query_failed")
		got := analyst.RunSQL(t, "SELECT raw_note FROM people WHERE id = 1")
		if got.RedactedValues != 1 || string(got.Rows) != `[["mail [email] or call +49 711 2842222"]]` {
			t.Errorf("an unmarked address comes back as %+v", got)
		}

		s.Connect(t, "tenant").WantRows(t, "SELECT kind FROM people WHERE id = 1", fmt.Sprintf(`[[%q]]`, harness.Pseudonym("42", "1")))
		s.Connect(t, "cleared").WantRows(t, "SELECT name, substr(note, 1, 24) FROM people ORDER BY id",
			`[["O'Brien","mail ann.łoś@example.com"],["a\\b","order 12345 of 2020-01-1"]]`)

		outsider := s.Connect(t, "outsider")
		described, _ := outsider.Try(t, "warehouse_describe_dataset", harness.Args{"dataset": "people"})
		listed, _ := outsider.Try(t, "warehouse_list_datasets", harness.Args{})
		if text := described + listed; strings.Contains(text, `"pay"`) || strings.Contains(text, `net"`) || !strings.Contains(text, p("1")[:4]) {
			t.Errorf("a role without pay sees %s", text)
		}
		outsider.WantRefusal(t, "warehouse_query_metrics", harness.Args{"dataset": "people", "metrics": "total_net"},
			"invalid_argument: there is no metric")
		outsider.WantRefusal(t, "warehouse_query_metrics", harness.Args{"dataset": "people", "metrics": "people", "dimensions": "net"},
			"invalid_argument: there is no column")
		for tool := range outsider.Tools(t.Context(), nil) {
			if tool.Name == "warehouse_run_sql" {
				t.Error("the SQL tool is listed for a role without it")
			}
		}
	})
}

func TestCheckNamesEachMistakeByItsLine(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.LocalEngines, func(t *testing.T, e harness.Engine) {
		db := e.Load(t, fixture.PeopleScript)
		config := db.ConfigFile(t, `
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
keys:`+harness.KeyEntry("k", "r3", "attributes: {id: abc}"))
		out := harness.Run(t, db.Env, "", "check", "--config", config).Want(t, 1).Stderr
		lines := strings.Split(strings.TrimSpace(out), "\n")
		want := [][2]string{
			{":3:", "no table or view peeple"}, {":4:", `did you mean "region"`}, {":5:", "refuses column x"}, {":5:", "need a text column"},
			{":6:", "time_column id"}, {":6:", "metric m "}, {":7:", "refuses its sql"},
			{":10:", `no column "Regoin"`}, {":11:", "does not fit born"}, {":14:", "attribute id"},
		}
		for _, w := range want {
			if !slices.ContainsFunc(lines, func(line string) bool {
				return strings.Contains(line, "config.yaml"+w[0]) && strings.Contains(line, w[1])
			}) {
				t.Errorf("no line %s with %q", w[0], w[1])
			}
		}
		if t.Failed() || len(lines) != len(want) {
			t.Errorf("the output is:\n%s", out)
		}
	})
}
