package dialect

import (
	"testing"

	"warehouse-mcp/pkg/internal/sql/schema"
)

func TestMetricsPassOverWhatTheyCannotRead(t *testing.T) {
	db := database(t, `CREATE TABLE t (amount REAL, typed TEXT, paid BOOLEAN, at DATETIME); INSERT INTO t VALUES
		(10, '10', 'true', '2025-01-15T12:00:00+09:00'), (200, '200', 1, 1736937000000), ('', '', 'false', '2025-01-15 09:00:00'),
		('1,500', '1,500', 'maybe', 'soon'), (NULL, NULL, NULL, NULL)`)
	columns := []schema.Column{
		{Name: "amount", Type: TypeOf("REAL")}, {Name: "typed", Type: TypeOf("TEXT")},
		{Name: "paid", Type: TypeOf("BOOLEAN")}, {Name: "at", Type: TypeOf("DATETIME")},
	}
	for metric, want := range map[string]string{
		`sum(amount)`: "210", `AVG(t."Amount")`: "105", `max(amount)`: "200", `count(amount)`: "2", `count(DISTINCT amount)`: "3",
		`avg(-amount*2)`: "-210", `avg(CAST(amount AS INTEGER))`: "105", `avg(coalesce(amount, 0))`: "42",
		`sum(CASE WHEN amount>100 THEN"amount"END)`: "200", `count(*) FILTER (WHERE NOT amount BETWEEN 0 AND 100)`: "1",
		`sum(amount NOT IN (10))`: "1", `avg(typed)`: "105", `max(typed)`: "200", `sum(paid)`: "2",
		`max(at)`: "1736937000000", `min(at)`: "2025-01-15T12:00:00+09:00",
		// These are about the text.
		`sum(amount = '')`: "1", `sum(replace(amount, ',', ''))`: "1710", `sum(typeof(amount) = 'text')`: "2",
		`max((SELECT count(amount) FROM t))`: "4",
	} {
		sql, _ := Dialect{}.Metric("("+metric+")", columns)
		if _, got := ask(db, "SELECT "+sql+" FROM t"); got != "[["+want+"]]" {
			t.Errorf("%s as %s gives %s, want %s", metric, sql, got, want)
		}
	}
}
