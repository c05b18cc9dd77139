package engines

import (
	"fmt"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

// The first order falls on 9 March in New York, and on the 10th in UTC.
const (
	zoneScript = `DO $$ BEGIN EXECUTE format('ALTER DATABASE %%I SET TimeZone = ''%s''', current_database()); END $$;
		CREATE TABLE orders (id int, at timestamptz, due timestamp, on_day date, buyer text, stay tstzrange, amount int);
		INSERT INTO orders VALUES (1, '2025-03-10 02:00:00.5Z', '2025-03-10 01:00', '2025-03-10', 'Ann', '[2025-03-10Z,)', 1),
		  (2, '2025-03-10 15:00Z', '2025-03-10 16:00', '2025-03-11', 'Bo', 'empty', 2), (3, '0044-03-15 12:00Z BC', NULL, NULL, NULL, NULL, NULL),
		  (4, 'infinity', NULL, NULL, NULL, NULL, NULL);
		CREATE VIEW daily AS SELECT at::date AS day, sum(amount) AS amount FROM orders WHERE id < 3 GROUP BY 1`
	zoneConfig = `
datasets:
  - {name: daily, table: daily, columns: [day, amount]}
  - name: orders
    table: orders
    time_column: at
    columns: [id, at, stay, amount, {name: day, sql: "at::date"}, {name: buyer, pii_when: at > due}]
    metrics: [{name: amount, sql: sum(amount)}]
  - {name: days, table: orders, time_column: day, columns: [id, {name: day, sql: "at::date"}], metrics: [{name: n, sql: count(*)}]}
  - {name: secret, table: orders, columns: [id, {name: at, pii: true}, {name: stay, pii: true}, {name: day, sql: "at::date", pii: true}]}
  - {name: derived, sql: "SELECT id, at::date AS day, at::date AS masked FROM orders", columns: [id, day, {name: masked, pii: true}]}
  - {name: people, sql: "SELECT id AS age, id AS current_rank FROM orders", columns: [age, {name: young, sql: age + current_rank < 3}]}
roles:
  - {name: all, datasets: "*"}
  - {name: literal, datasets: [orders], row_filters: {orders: "at >= '2025-03-10' AND at < '2025-03-10 03:00'"}}
  - {name: columns, datasets: [orders], row_filters: {orders: "due < at AND at >= on_day"}}
  - {name: computed, datasets: [orders, derived], row_filters: {orders: "day = '2025-03-10'", derived: "day = '2025-03-10'"}}
  - {name: timeless, datasets: [derived, people], row_filters: {derived: id = 1, people: young}}
keys:`
)

func serveInZone(t *testing.T, e harness.Engine, zone string) *harness.Gateway {
	keys := ""
	for _, role := range []string{"all", "literal", "columns", "computed", "timeless"} {
		keys += harness.KeyEntry(role, role, "")
	}
	return e.Load(t, fmt.Sprintf(zoneScript, zone)).Serve(t, zoneConfig+keys).Gateway
}

func TestSQLRunsInTheLoginsTimeZone(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.PostgresAndPgBouncer, func(t *testing.T, e harness.Engine) {
		s := serveInZone(t, e, "America/New_York")
		c := s.Connect(t, "all")
		c.WantRows(t, "SELECT * FROM daily ORDER BY 1", `[["2025-03-09",1],["2025-03-10",2]]`)
		c.WantRows(t, "SELECT at::date, day, at, stay FROM orders WHERE id = 1",
			`[["2025-03-09","2025-03-09","2025-03-10T02:00:00.5Z","[\"2025-03-10 00:00:00+00\",)"]]`)
		for _, tool := range harness.Must(c.ListTools(t.Context(), nil)).Tools {
			if strings.Contains(tool.Description, "time zone America/New_York") != (tool.Name == "warehouse_run_sql") {
				t.Errorf("%s is described as: %s", tool.Name, tool.Description)
			}
		}
		got := c.QueryMetrics(t,
			harness.Args{"dataset": "orders", "metrics": "amount", "time_grain": "day", "filters": harness.Where("at", "=", "2025-03-10")})
		if string(got.Rows) != `[["2025-03-10T00:00:00Z",3]]` {
			t.Errorf("the periods are %s", got.Rows)
		}
		got = c.QueryMetrics(t, harness.Args{"dataset": "days", "metrics": "n", "time_grain": "day", "filters": harness.Where("id", "<", 3)})
		wantNotice(t, "days", got, "ran in UTC")
		if string(got.Rows) != `[["2025-03-10",2]]` {
			t.Errorf("the periods of a computed day are %s", got.Rows)
		}
		const sql = "SELECT id FROM orders ORDER BY id"
		for key, want := range map[string][2]string{"literal": {"[[1]]"}, "columns": {"[[1]]"}, "computed": {"[[1],[2]]", "ran in UTC"}} {
			s.Connect(t, key).WantRows(t, sql, want[0])
			wantNotice(t, key, s.Connect(t, key).RunSQL(t, sql), want[1])
		}
	})
}

func TestAQueryRunsInUTCOnlyIfItsRowFilterReadsTheZone(t *testing.T) {
	t.Parallel()
	s := serveInZone(t, harness.Postgres, "America/New_York")
	for _, test := range []struct{ key, sql, rows, notice string }{
		{"computed", "SELECT id FROM derived ORDER BY id", "[[1],[2]]", "ran in UTC"},
		{"timeless", "SELECT day FROM derived", `[["2025-03-09"]]`, ""},
		{"timeless", "SELECT age FROM people", "[[1]]", ""},
	} {
		c := s.Connect(t, test.key)
		c.WantRows(t, test.sql, test.rows)
		wantNotice(t, test, c.RunSQL(t, test.sql), test.notice)
	}
}

func TestMasksDoNotMoveWithTheTimeZone(t *testing.T) {
	t.Parallel()
	local, utc := serveInZone(t, harness.Postgres, "America/New_York").Connect(t, "all"),
		serveInZone(t, harness.Postgres, "UTC").Connect(t, "all")
	for _, column := range []string{"buyer FROM orders", "at FROM secret", "stay FROM secret", "day FROM secret", "masked FROM derived"} {
		sql := "SELECT " + column + " ORDER BY id"
		want := utc.RunSQL(t, sql)
		local.WantRows(t, sql, string(want.Rows))
		wantNotice(t, sql, want, "")
	}
}
