package engines

import (
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

// query/metrictest compares many more requests on the local engines. These also run on BigQuery's stand-in.
func TestEachMetricKindUnderARowFilter(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.AllEngines), func(t *testing.T, e harness.Engine) {
		c := e.Serve(t, mindingCase(e, `CREATE TABLE orders (tenant int, buyer int, amount int, land text, placed date);
			CREATE TABLE tickets (tenant int, land text);
			INSERT INTO orders VALUES (1, 1, 10, 'DE', '2023-01-31'), (1, 1, 15, 'DE', '2024-01-05'), (1, 2, 5, NULL, '2024-01-20'),
				(1, 1, 40, 'de', '2024-03-01'), (2, 3, 999, 'DE', '2024-06-01');
			INSERT INTO tickets VALUES (1, 'DE'), (1, NULL), (1, NULL), (1, 'FR'), (2, 'DE')`), `
calendar: {fiscal_year_start: 3}
datasets:
  - {name: tickets, table: tickets, columns: [tenant, land], metrics: [{name: n, sql: count(*)}]}
  - name: orders
    table: orders
    time_column: placed
    columns: [tenant, buyer, amount, land, placed]
    metrics:
      - {name: revenue, sql: sum(amount)}
      - {name: n, sql: count(*)}
      - {name: buyers, sql: count(DISTINCT buyer)}
      - {name: stock, sql: sum(amount), balance: last}
      - {name: rate, formula: tickets.n / n}
      - {name: tax, formula: revenue * 0.25 - 0.25}
      - {name: ytd, of: revenue, to_date: fiscal_year}
      - {name: ever, of: revenue, window: all}
      - {name: buyers_2m, of: buyers, window: 2 months}
      - {name: stock_before, of: stock, offset: 1 month}
roles: [{name: r, datasets: "*", run_sql: false, row_filters: {orders: tenant = 1, tickets: tenant = 1}}]
keys:`+harness.KeyEntry("k", "r", "")).Connect(t, "k")
		for _, test := range []struct {
			metrics string
			args    harness.Args
			want    string
		}{
			{"rate", harness.Args{"dimensions": "land"}, `[[null,2],["DE",0.5],["de",0],["FR",null]]`},
			{"tax", harness.Args{}, `[[17.25]]`},
			{"revenue", harness.Args{"time_grain": "month", "since": "2024-01-01", "until": "2024-02-01", "compare": "previous_year"},
				`[["2024-01-01",20,10,1]]`},
			{"revenue", harness.Args{"since": "2024-01-01", "until": "2024-01-31", "compare": "previous_year"}, `[[20,null,null]]`},
			{"ytd buyers_2m n", harness.Args{"time_grain": "month", "since": "2024-01-01"},
				`[["2024-01-01",20,2,2],["2024-02-01",20,2,0],["2024-03-01",40,1,1]]`},
			{"ever", harness.Args{"time_grain": "day", "since": "2024-01-01", "offset": 59}, `[["2024-02-29",30],["2024-03-01",70]]`},
			{"stock", harness.Args{"time_grain": "fiscal_year"}, `[["2022-03-01",10],["2023-03-01",5],["2024-03-01",40]]`},
			{"stock_before", harness.Args{"time_grain": "month"}, `[["2023-02-01",10],["2024-02-01",5]]`},
			{"n", harness.Args{"filters": []harness.Args{{"column": "land", "op": "ilike", "value": "d_"}}}, `[[3]]`},
		} {
			args := test.args.With(harness.Args{"dataset": "orders", "metrics": strings.Fields(test.metrics)})
			if got := c.QueryMetrics(t, args); string(got.Rows) != test.want {
				t.Errorf("%v: got %s, want %s", args, got.Rows, test.want)
			}
		}
	})
}

func TestUnreadableValuesAreCountedBesideTheFirstAndLastPeriod(t *testing.T) {
	t.Parallel()
	c := harness.SQLite.Serve(t, `CREATE TABLE orders (amount int, placed date);
		INSERT INTO orders VALUES (10, '2024-01-31'), ('n/a', '2024-02-05'), (7, 'soon')`, `
datasets:
  - name: orders
    table: orders
    time_column: placed
    columns: [amount, placed]
    metrics: [{name: revenue, sql: sum(amount)}, {name: ytd, of: revenue, to_date: year}]
roles: [{name: r, datasets: "*"}]
keys:`+harness.KeyEntry("k", "r", "")).Connect(t, "k")
	got := c.QueryMetrics(t, harness.Args{"dataset": "orders", "metrics": "ytd", "time_grain": "month"})
	if string(got.Rows) != `[["2024-01-01",10],["2024-02-01",10]]` || strings.Count(got.Notice, "In 1 of the rows") != 2 {
		t.Errorf("got %s, with the notice %q", got.Rows, got.Notice)
	}
}
