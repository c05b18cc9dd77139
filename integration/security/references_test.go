package security

import (
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

func TestAReferenceOverAPartlyMaskedKeyIsLeftOut(t *testing.T) {
	t.Parallel()
	s := harness.DuckDB.Serve(t, "CREATE TABLE pages AS SELECT 'Ann' AS title, 2 AS kind; CREATE TABLE views AS SELECT 'Ann' AS title", `
datasets:
  - {name: pages, table: pages, primary_key: [title], columns: [kind, {name: title, pii_when: kind = 2}]}
  - name: views
    table: views
    columns: [title]
    metrics: [{name: n, sql: count(*)}]
    references: [{name: page, dataset: pages, columns: {title: title}}]
roles: [{name: masked, datasets: "*"}, {name: cleared, datasets: "*", pii_clearance: true}]
keys:`+harness.KeyEntry("masked", "masked", "")+harness.KeyEntry("cleared", "cleared", ""))
	request := harness.Args{"dataset": "views", "metrics": []string{"n"}, "dimensions": []string{"page.kind"}}
	if got := s.Connect(t, "cleared").QueryMetrics(t, request); string(got.Rows) != "[[2,1]]" {
		t.Errorf("a cleared role gets %s", got.Rows)
	}
	s.Connect(t, "masked").WantRefusal(t, "warehouse_query_metrics", request, "invalid_argument")
}

func TestADatasetThatSelectsNoColumnStopsTheStart(t *testing.T) {
	t.Parallel()
	db := harness.Postgres.Load(t, "CREATE TABLE t (id int)")
	config := db.ConfigFile(t, `
datasets: [{name: t, sql: SELECT FROM t, columns: [{name: one, sql: "1"}]}]
roles: [{name: r, datasets: "*"}]`)
	out, err := harness.Command(t, db.Env, "--config", config).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "it selects no column") {
		t.Errorf("%v: %s", err, out)
	}
}
