package security

import (
	"fmt"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

// hiddenRowScript takes the third row, which the partner cannot see.
const hiddenRowScript = `
CREATE TABLE staff (id INT64, region STRING, salary INT64, hours INT64, code STRING, name STRING, hired DATE);
INSERT INTO staff VALUES (1, 'UK', 100010, 10, '7', 'Ada', '2024-01-15'), (2, 'UK', 90000, 20, '8', 'Bo', '2024-02-15'), %s;
CREATE TABLE regions (region STRING, open BOOL);
INSERT INTO regions VALUES ('UK', TRUE), ('US', FALSE)`

const hiddenRowConfig = `
limits: {timeout_s: 120}
datasets:
  - name: staff
    table: staff
    time_column: hired
    columns: [id, region, salary, code, hired, {name: name, pii: true}, {name: rate, sql: "DIV(salary, hours)"}]
    metrics: [{name: people, sql: count(*)}, {name: mean_rate, sql: avg(rate)}]
  - name: chained
    table: staff
    columns: [id, salary, hours]
    metrics: [{name: rates, sql: "sum(DIV(salary, hours))"}]
  - {name: british, sql: "SELECT id, salary FROM staff WHERE region = 'UK'", columns: [id, salary]}
  - {name: renamed, sql: "SELECT region AS place, 5 AS five FROM regions", columns: [place, five]}
  - {name: regions, table: regions, columns: [region, open]}
roles:
  - {name: analyst, datasets: "*"}
  - name: partner
    datasets: "*"
    row_filters:
      staff: region = 'UK'
      chained: region IN (SELECT region FROM regions WHERE open)
      british: true
      renamed: true
      regions: true
keys:`

var hiddenRowKeys = harness.KeyEntry("analyst", "analyst", "") +
	harness.KeyEntry("partner", "partner", "limits: {bytes_per_day: 900000000}")

func serveHiddenRow(t *testing.T, hiddenRow string) (*testenv.BigQueryServer, *harness.Gateway) {
	t.Helper()
	standIn := testenv.BigQuery(t)
	standIn.Exec(t, fmt.Sprintf(hiddenRowScript, hiddenRow))
	return standIn, harness.ServeStandIn(t, standIn, hiddenRowConfig+hiddenRowKeys)
}

const (
	harmlessRow = "(3, 'US', 5, 5, '9', 'Cy', '2024-03-15')"
	harmfulRow  = "(3, 'US', 100000, 0, 'x', 'Cyrus', '9999-12-31')"
	canFail     = "not_allowed: an expression that can fail"
)

func TestBigQueryRepliesAlikeWhateverIsHidden(t *testing.T) {
	t.Parallel()
	var twins []harness.Client
	for i, row := range []string{harmlessRow, harmfulRow} {
		standIn, s := serveHiddenRow(t, row)
		standIn.Script(t, testenv.BigQueryScript{Estimates: map[string]int64{"`staff`": 1000 + int64(i)}})
		twins = append(twins, s.Connect(t, "partner"))
	}
	alike := func(tool string, arguments harness.Args, want string) {
		t.Helper()
		a, _ := twins[0].Try(t, tool, arguments)
		b, _ := twins[1].Try(t, tool, arguments)
		if elapsedField.ReplaceAllString(a, "") != elapsedField.ReplaceAllString(b, "") || !strings.Contains(a, want) {
			t.Errorf("%v\n got %s\n and %s\nwant %s", arguments, a, b, want)
		}
	}
	for sql, want := range map[string]string{
		"SELECT id FROM staff WHERE 1 / (salary - 100000) > 0":                                     "write SAFE_DIVIDE(1, salary - 100000)",
		"SELECT id FROM staff WHERE SAFE_DIVIDE(1, SAFE_SUBTRACT(salary, 100000)) > 0":             "[[1]]",
		"SELECT id FROM staff WHERE CAST(code AS INT64) = 8":                                       "write SAFE_CAST(code AS INT64)",
		"SELECT id FROM staff WHERE SAFE_CAST(code AS INT64) = 8":                                  "[[2]]",
		"SELECT id FROM staff WHERE DATE_TRUNC(hired, MONTH) = '2024-02-01' AND LOWER(code) <> ''": "[[2]]",
		"SELECT salary / 10 FROM staff GROUP BY salary HAVING sum(salary) / count(*) < 100000":     "[[9000]]",
		"SELECT id FROM staff WHERE SAFE.DATE_ADD(hired, INTERVAL 1 DAY) = '2024-01-16'":           "[[1]]",
		"SELECT sum(CAST(SAFE_MULTIPLY(salary, hours) AS BIGNUMERIC)) FROM chained":                "[[2800100]]",
		"SELECT id FROM staff WHERE rate > 5000":                                                   "[[1]]",
		"SELECT id FROM chained WHERE DIV(salary, hours) > 5000":                                   "write SAFE.DIV(salary, hours)",
		"SELECT DIV(salary, hours) FROM chained":                                                   canFail,
		"SELECT id FROM british WHERE 1 / (salary - 100000) > 0":                                   canFail,
		"SELECT count(*) FROM renamed WHERE 10 / five = 2":                                         "[[2]]",
	} {
		alike("warehouse_run_sql", harness.Args{"sql": sql}, want)
	}
	metrics := func(dataset, metric string, filters any) harness.Args {
		return harness.Args{"dataset": dataset, "metrics": metric, "filters": filters}
	}
	alike("warehouse_query_metrics", metrics("staff", "mean_rate", harness.Where("rate", ">", 5000)), "[[10001]]")
	alike("warehouse_query_metrics", metrics("staff", "people", harness.Where("code", "like", "7%")), "[[1]]")
	alike("warehouse_query_metrics", metrics("chained", "rates", harness.Where("id", ">", 1)), "[[4500]]")
	weekly := harness.Args{"dataset": "staff", "metrics": "people", "time_grain": "week", "since": "2024-02-01"}
	alike("warehouse_query_metrics", weekly, `"2024-02-12",1`)
	for _, dataset := range []string{"staff", "chained", "british"} {
		alike("warehouse_describe_dataset", harness.Args{"dataset": dataset}, `"sample_rows":[[1,`)
	}
}

// The stand-in's planner is not BigQuery's, so this looks at the SQL.
func TestBigQueryGuardsTheOperatorsExpressions(t *testing.T) {
	t.Parallel()
	standIn, s := serveHiddenRow(t, harmfulRow)
	partner := s.Connect(t, "partner")
	guards := func() (sql string, count int) {
		jobs := standIn.History(t).Jobs
		sql = jobs[len(jobs)-1].SQL
		return sql, strings.Count(sql, "CASE WHEN")
	}
	partner.RunSQL(t, "SELECT id, hired FROM staff WHERE rate > 0")
	if sql, count := guards(); count != 1 || !strings.Contains(sql, "CASE WHEN `staff`.`region` = 'UK' THEN (DIV(salary, hours)) END") {
		t.Errorf("a computed column is read as %s", sql)
	}
	partner.QueryMetrics(t, harness.Args{"dataset": "chained", "metrics": "rates", "filters": harness.Where("id", ">", 0)})
	if sql, count := guards(); count != 2 || !strings.Contains(sql, "THEN `staff`.`hours` END") {
		t.Errorf("a metric's inputs are read as %s", sql)
	}
}

func TestBigQueryConvertsADoubtfulValueBeforeItMeetsARow(t *testing.T) {
	t.Parallel()
	standIn, s := serveHiddenRow(t, harmfulRow)
	overflow := testenv.BigQueryFault{Call: "job", SQL: "BIGNUMERIC", Status: 400, Reason: "invalidQuery"}
	standIn.Script(t, testenv.BigQueryScript{Faults: []testenv.BigQueryFault{overflow}})
	request := harness.Args{"dataset": "staff", "metrics": "people", "filters": harness.Where("salary", "<", strings.Repeat("9", 50))}
	s.Connect(t, "partner").WantRefusal(t, "warehouse_query_metrics", request, "query_failed: a value does not convert")
	if jobs := standIn.History(t).Jobs; len(jobs) != 1 || strings.Contains(jobs[0].SQL, "staff") {
		t.Errorf("the jobs were %+v", jobs)
	}
}

func TestBigQueryWithholdsSizes(t *testing.T) {
	t.Parallel()
	standIn, s := serveHiddenRow(t, harmlessRow)
	analyst, partner := s.Connect(t, "analyst"), s.Connect(t, "partner")
	reply := func(c harness.Client, sql string, estimate int64) string {
		standIn.Script(t, testenv.BigQueryScript{Estimates: map[string]int64{"`warehouse`": estimate}})
		text, _ := c.Try(t, "warehouse_run_sql", harness.Args{"sql": sql})
		return text
	}
	for _, c := range []struct {
		harness.Client
		sql   string
		shown bool
	}{
		{analyst, "SELECT id FROM staff", true},
		{analyst, "SELECT name FROM staff", false},
		{analyst, "SELECT id FROM british", false},
		{partner, "SELECT id FROM staff", false},
		{partner, "SELECT place FROM renamed", true},
	} {
		text := reply(c.Client, c.sql, 4321)
		if strings.Contains(text, `"bytes_processed":4321`) != c.shown || !strings.Contains(text, `"rows"`) {
			t.Errorf("%s: %s", c.sql, text)
		}
		text = reply(c.Client, c.sql, 4_650_000_000)
		if strings.Contains(text, "4.65") != c.shown || !strings.HasPrefix(text, "too_expensive") {
			t.Errorf("%s: %s", c.sql, text)
		}
	}
	if audit := s.AuditText(); strings.Count(audit, `"bytes_processed":4321`) != 5 {
		t.Errorf("the audit log is %s", audit)
	}
	const overBudget = "too_expensive: the query would be billed for more than this key has left of its 900000000 bytes for the day;"
	if text := reply(partner, "SELECT region FROM regions", 950_000_000); !strings.HasPrefix(text, overBudget) {
		t.Errorf("what is left of a budget tells of earlier queries: %s", text)
	}
}

func TestBigQueryNoticesThatATableBecameAView(t *testing.T) {
	t.Parallel()
	standIn, s := serveHiddenRow(t, harmlessRow)
	analyst := s.Connect(t, "analyst")
	const probe = "SELECT count(*) FROM regions WHERE 1 / LENGTH(region) > 0"
	analyst.WantRows(t, probe, "[[2]]")
	standIn.Declare(t, `[{"tableReference": {"projectId": "test-project", "datasetId": "warehouse", "tableId": "regions"}, "type": "VIEW",
		"view": {"query": "SELECT region, TRUE AS open FROM warehouse.staff WHERE id < 3"},
		"schema": {"fields": [{"name": "region", "type": "STRING"}, {"name": "open", "type": "BOOLEAN"}]}}]`)
	analyst.WantSQLRefusal(t, probe, canFail)
	analyst.WantRows(t, "SELECT count(*) FROM regions", "[[2]]")
}
