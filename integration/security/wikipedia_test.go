package security

import (
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

func TestWikipediaEditsOnDuckDB(t *testing.T) {
	t.Parallel()
	path := harness.DuckDBFile(t, fixture.WikipediaScript(t))
	config := harness.WriteFile(t, "wikipedia.yaml", `
connection: {kind: duckdb, path: `+path+`}
datasets:
  - name: edits
    table: edits
    time_column: time
    columns: [time, channel, namespace, isRobot, delta, {name: user, pii: true}]
    metrics: [{name: editors, sql: 'count(DISTINCT "user")'}]
roles:
  - {name: analyst, datasets: "*"}
  - {name: cleared, datasets: "*", pii_clearance: true}
  - {name: partner, datasets: "*", row_filters: {edits: "channel = :channel"}}
keys:`+harness.KeyEntry("staff", "analyst", "")+harness.KeyEntry("safety", "cleared", "")+
		harness.KeyEntry("english", "partner", "attributes: {channel: '#en.wikipedia'}"))

	harness.OverBothTransports(t, config, nil, func(t *testing.T, as func(string) harness.Client) {
		const search = `SELECT count(*) > 0 FROM edits WHERE "user" ILIKE '%GELongstreet%'`
		analyst := as("staff")
		analyst.WantRows(t, `SELECT count(*), count(DISTINCT "user") FROM edits`, `[[39244,10531]]`)
		analyst.WantRows(t, `SELECT count(*) FROM edits WHERE NOT regexp_full_match("user", 'pii_[0-9a-f]{16}')`, `[[0]]`)
		analyst.WantRows(t, `SELECT count(*) > 0 FROM edits WHERE "user" = '`+harness.Pseudonym("analyst", "GELongstreet")+`'`, `[[true]]`)
		if got := analyst.QueryMetrics(t, harness.Args{"dataset": "edits", "metrics": []string{"editors"}}); string(got.Rows) != "[[10531]]" {
			t.Errorf("the metric gives %s", got.Rows)
		}
		analyst.WantRows(t, search, `[[false]]`)
		as("safety").WantRows(t, search, `[[true]]`)
		as("english").WantRows(t, "SELECT channel, count(*) FROM edits GROUP BY ALL", `[["#en.wikipedia",11549]]`)
	})
}
