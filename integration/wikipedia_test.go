package integration

import (
	"fmt"
	"testing"

	"warehouse-mcp/integration/testenv"
)

func TestWikipediaEditsOnDuckDB(t *testing.T) {
	path := duckDBFile(t, fmt.Sprintf("CREATE TABLE wikipedia AS FROM read_json('%s')", testenv.Data(t, "wikipedia/edits.jsonl.gz")))
	config := writeFile(t, "wikipedia.yaml", `
connection: {kind: duckdb, path: `+path+`}
datasets:
  - name: edits
    table: wikipedia
    time_column: time
    columns: [time, channel, namespace, isRobot, delta, {name: user, pii: true}]
    metrics: [{name: editors, sql: 'count(DISTINCT "user")'}]
roles:
  - {name: analyst, datasets: "*"}
  - {name: cleared, datasets: "*", pii_clearance: true}
  - {name: partner, datasets: "*", row_filters: {edits: "channel = :channel"}}
keys:`+keyEntry("staff", "analyst", "")+keyEntry("safety", "cleared", "")+
		keyEntry("english", "partner", "attributes: {channel: '#en.wikipedia'}"))

	overBothTransports(t, config, nil, func(t *testing.T, as func(string) client) {
		const search = `SELECT count(*) > 0 FROM edits WHERE "user" ILIKE '%GELongstreet%'`
		analyst := as("staff")
		analyst.wantRows(t, `SELECT count(*), count(DISTINCT "user") FROM edits`, `[[39244,10531]]`)
		analyst.wantRows(t, `SELECT count(*) FROM edits WHERE NOT regexp_full_match("user", 'pii_[0-9a-f]{16}')`, `[[0]]`)
		analyst.wantRows(t, `SELECT count(*) > 0 FROM edits WHERE "user" = '`+pseudonym("analyst", "GELongstreet")+`'`, `[[true]]`)
		if got := analyst.metrics(t, args{"dataset": "edits", "metrics": []string{"editors"}}); string(got.Rows) != "[[10531]]" {
			t.Errorf("the metric gives %s", got.Rows)
		}
		analyst.wantRows(t, search, `[[false]]`)
		as("safety").wantRows(t, search, `[[true]]`)
		as("english").wantRows(t, "SELECT channel, count(*) FROM edits GROUP BY ALL", `[["#en.wikipedia",11549]]`)
	})
}
