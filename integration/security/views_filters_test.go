package security

import (
	"fmt"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

// A view's column that can fail is safe only if the planner runs the filter below it, which may depend on what the filter compares.
func TestNoKindOfFilterLetsAPredicateSteerAViewsColumns(t *testing.T) {
	t.Parallel()
	const script = `CREATE TABLE pay (id int PRIMARY KEY, team smallint, pay bigint, name varchar(9), day date, moment timestamp,
			zoned timestamptz, price decimal(9, 2), score real, ref uuid, open boolean);
		INSERT INTO pay VALUES
			(1, 1, 10, 'ann', '2030-01-01', '2030-01-01 00:00:00', '2030-01-01 00:00:00+00', 1, 1, '00000000-0000-0000-0000-000000000001', true),
			(2, 2, -9223372036854775807 - 1, 'bob', '2001-01-01', '2001-01-01 00:00:00', '2001-01-01 00:00:00+00', 9, 9, NULL, false);
		CREATE VIEW sorted AS SELECT *, abs(pay) AS risky FROM pay ORDER BY id;
		CREATE VIEW doubled AS SELECT *, abs(pay) AS risky FROM pay UNION ALL SELECT *, abs(pay) FROM pay WHERE id > 1;
		CREATE VIEW grouped AS SELECT id, team, name, day, moment, zoned, price, score, ref, open, max(abs(pay)) AS risky FROM pay
			GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10`
	config, keys := `
datasets: [{name: sorted, table: sorted, columns: [id, risky]}, {name: doubled, table: doubled, columns: [id, risky]},
  {name: grouped, table: grouped, columns: [id, risky]}]
roles:`, "\nkeys:"
	filters := []string{
		"team = :one", "name = :name", "name LIKE 'a_n%'", "name NOT LIKE '%o%b%'", "day > :day", "moment > :day", "zoned > :day",
		"price < :half", "score < :half", "team < 1.5", "ref = :ref", "open", "team = 1 OR name = 'eve'",
		"price <= team AND team < 2", "team IN (1, 99999)", "team < id OR team = 1", "price < 1.555", "day > '2020-01-01 10:00:00'",
		"NOT (team BETWEEN 2 AND 9)", "ref IS NOT NULL", "day >= zoned AND open OR team = 1", "day <= moment AND open OR team = 1",
	}
	for i, filter := range filters {
		config += fmt.Sprintf("\n- {name: r%d, datasets: '*', row_filters: {sorted: %q, doubled: %[2]q, grouped: %[2]q}}", i, filter)
		keys += harness.KeyEntry(fmt.Sprint("r", i), fmt.Sprint("r", i),
			"attributes: {one: 1, name: ann, day: '2020-01-01', half: 1.5, ref: 00000000-0000-0000-0000-000000000001}")
	}
	harness.OnEach(t, harness.LocalEngines, func(t *testing.T, e harness.Engine) {
		g := e.Serve(t, script, config+keys)
		for i, filter := range filters {
			c := g.Connect(t, fmt.Sprint("r", i))
			for _, view := range []string{"sorted", "doubled", "grouped"} {
				_, hidden := c.Try(t, "warehouse_run_sql", harness.Args{"sql": "SELECT risky FROM " + view + " WHERE id = 2"})
				text, absent := c.Try(t, "warehouse_run_sql", harness.Args{"sql": "SELECT risky FROM " + view + " WHERE id = 3"})
				// Where the filter does not run first, the view fails whatever the caller asks.
				if hidden != absent || absent && (view == "sorted" && e.Kind != "duckdb" || !strings.Contains(text, "query_failed")) {
					t.Errorf("%s under %s: refused for the hidden row: %t; for no row: %s", view, filter, hidden, text)
				}
			}
		}
	})
}
