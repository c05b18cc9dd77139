package security

import (
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

func TestMetricQueriesWorkOnMasksAndSaySo(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.AllEngines), func(t *testing.T, e harness.Engine) {
		c := e.Serve(t, `CREATE TABLE staff (id int, email text, phone text, hired timestamp, pay int, bonus int);
			INSERT INTO staff VALUES (1, 'ann@Example.com', '555-0123', '2020-05-17 10:00:00', 52000, 1),
				(2, 'bo@example.com', '555-0456', '2021-01-02 11:00:00', 61000, 2), (3, 'none', NULL, NULL, NULL, NULL)`, `
datasets:
  - name: staff
    table: staff
    columns: [id, {name: email, pii: true}, {name: phone, pii: true}, hired, pay, bonus]
    metrics:
      - {name: n, sql: count(*)}
      - {name: payroll, sql: sum(pay)}
      - {name: latest, sql: max(hired)}
      - {name: bonuses, sql: sum(bonus)}
roles:
  - {name: raw, datasets: "*"}
  - name: masked
    datasets: "*"
    masks: {staff: {email: domain, phone: {last: 4}, hired: year, pay: {bucket: 10000}, bonus: blank}}
    lookups: {staff: [phone]}
keys:`+harness.KeyEntry("k", "masked", "")).Connect(t, "k")
		count := harness.Args{"dataset": "staff", "metrics": "n"}
		where := func(column, op string, value any) harness.Args {
			return harness.Args{"filters": harness.Where(column, op, value)}
		}
		for _, test := range []struct {
			changes      harness.Args
			rows, notice string
		}{
			{where("email", "=", "example.com"), "[[2]]", "staff.email"},
			{where("email", "is null", nil), "[[1]]", "staff.email"},
			{where("hired", "=", "2020-01-01"), "[[1]]", "staff.hired"},
			{where("hired", ">=", "2020-03-01"), "[[1]]", "staff.hired"},
			{where("latest", "=", "2021-01-01"), "[[3]]", "staff.hired"},
			{where("pay", ">", 50000), "[[1]]", "staff.pay"},
			{where("bonus", "is not null", nil), "[[0]]", "staff.bonus"},
			{where("phone", "=", "555-0123").With(harness.Args{"dimensions": "phone"}), `[["***0123",1]]`, "exact raw value"},
			{harness.Args{"dimensions": "email"}, `[["example.com",2],[null,1]]`, "staff.email"},
			{harness.Args{"metrics": "payroll"}, "[[110000]]", "staff.pay"},
			{harness.Args{"metrics": "bonuses"}, "[[null]]", "staff.bonus"},
		} {
			if got := c.QueryMetrics(t, count.With(test.changes)); string(got.Rows) != test.rows || !strings.Contains(got.Notice, test.notice) {
				t.Errorf("%v\n got %s with the notice %q\nwant %s", test.changes, got.Rows, got.Notice, test.rows)
			}
		}
		c.WantRefusal(t, metricsTool, count.With(where("email", "=", "bo@example.com")), "invalid_argument")
		c.WantRefusal(t, metricsTool, count.With(where("bonus", "=", 1)), "invalid_argument")
	})
}

func TestMetricQueriesKeepThePooledRowApartFromANullGroup(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.AllEngines), func(t *testing.T, e harness.Engine) {
		config := harness.ReplaceEach(t, summariesConfig, "means: {salary: {step: 1000}}}", `means: {salary: {step: 1000}}}
    metrics: [{name: whole, sql: "count(*) + (SELECT count(*) FROM (SELECT DISTINCT * FROM pay) AS p)"}]`)
		c := e.Serve(t, employees, config).Connect(t, "finance")
		const byDepartment = "department pooled people"
		people := harness.Args{"dataset": "pay", "metrics": "people"}
		for _, test := range []struct {
			changes       harness.Args
			columns, rows string
		}{
			{harness.Args{}, "people", "[[13]]"},
			{harness.Args{"dimensions": "department"}, byDepartment, `[["Ops",false,4],["Sales",false,3],[null,false,3],[null,true,3]]`},
			{harness.Args{"dimensions": []string{"pooled", "department"}, "limit": 1}, "pooled department people", `[[false,"Ops",4]]`},
			{harness.Args{"filters": harness.Where("department", "is null", nil)}, "people", "[[3]]"},
			{harness.Args{"filters": harness.Where("department", "!=", "Ops")}, "people", "[[3]]"},
			{harness.Args{"filters": harness.Where("pooled", "=", true), "metrics": "mean_salary"}, "mean_salary", "[[110000]]"},
			{harness.Args{"filters": harness.Where("salary", ">", 100000)}, "people", "[[3]]"},
			{harness.Args{"filters": harness.Where("people", ">", 4), "dimensions": "pooled"}, "pooled people", "[[false,10]]"},
			{harness.Args{"filters": harness.Where("people", "=", 4), "metrics": "mean_salary"}, "mean_salary", "[[31000]]"},
			{harness.Args{"filters": harness.Where("mean_salary", ">", 60000), "dimensions": "department"}, byDepartment, "[[null,true,3]]"},
		} {
			got, want := c.QueryMetrics(t, people.With(test.changes)), test.rows
			if e.Kind == "sqlite" || e.Kind == "mysql" {
				want = strings.NewReplacer("false", "0", "true", "1").Replace(want)
			}
			rows := strings.NewReplacer(".000000", "", ".0", "").Replace(string(got.Rows))
			if rows != want || strings.Join(got.Columns, " ") != test.columns {
				t.Errorf("%v\n got %s %s\nwant %s %s", test.changes, got.Columns, got.Rows, test.columns, want)
			}
		}
		c.QueryMetrics(t, people.With(harness.Args{"metrics": "whole"}))
		c.WantRefusal(t, metricsTool, people.With(harness.Args{"metrics": []string{"whole", "mean_salary"}}),
			"invalid_argument: metric whole reads whole rows")
	})
}
