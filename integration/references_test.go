package integration

import (
	"strings"
	"testing"
)

func TestAReferenceOverAPartlyMaskedKeyIsLeftOut(t *testing.T) {
	s := duckDBEngine.serve(t, "CREATE TABLE pages AS SELECT 'Ann' AS title, 2 AS kind; CREATE TABLE views AS SELECT 'Ann' AS title", `
datasets:
  - {name: pages, table: pages, primary_key: [title], columns: [kind, {name: title, pii_when: kind = 2}]}
  - name: views
    table: views
    columns: [title]
    metrics: [{name: n, sql: count(*)}]
    references: [{name: page, dataset: pages, columns: {title: title}}]
roles: [{name: masked, datasets: "*"}, {name: cleared, datasets: "*", pii_clearance: true}]
keys:`+keyEntry("masked", "masked", "")+keyEntry("cleared", "cleared", ""))
	request := args{"dataset": "views", "metrics": []string{"n"}, "dimensions": []string{"page.kind"}}
	if got := s.connect(t, "cleared").metrics(t, request); string(got.Rows) != "[[2,1]]" {
		t.Errorf("a cleared role gets %s", got.Rows)
	}
	s.connect(t, "masked").wantRefusal(t, "warehouse_query_metrics", request, "invalid_argument")
}

func TestADatasetThatSelectsNoColumnStopsTheStart(t *testing.T) {
	connection, env := postgresEngine.load(t, "CREATE TABLE t (id int)")
	config := writeFile(t, "c.yaml", "connection: "+connection+`
datasets: [{name: t, sql: SELECT FROM t, columns: [{name: one, sql: "1"}]}]
roles: [{name: r, datasets: "*"}]`)
	if out, err := command(t, "warehouse-mcp", env, "--config", config).CombinedOutput(); err == nil || !strings.Contains(string(out), "it selects no column") {
		t.Errorf("%v: %s", err, out)
	}
}
