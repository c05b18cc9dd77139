package engines

import (
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

func TestMasksReadATimestampInItsColumnsZone(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		// 07:59 in Tokyo is a minute before midnight in Berlin.
		c := e.Serve(t, `CREATE TABLE hires (id int, hired timestamp);
			INSERT INTO hires VALUES (1, '2024-01-01 07:59:00'), (2, '2024-01-01 08:00:00'), (3, NULL)`, `
calendar: {time_zone: Europe/Berlin}
datasets:
  - name: hires
    table: hires
    columns:
      - id
      - {name: hired, time_zone: Asia/Tokyo}
      - {name: computed, sql: "coalesce(hired, hired)", time_zone: Asia/Tokyo}
      - {name: in_utc, sql: hired}
      - {name: clear, sql: hired, time_zone: Asia/Tokyo}
roles: [{name: r, datasets: "*", masks: {hires: {hired: year, computed: month, in_utc: year, clear: clear}}}]
keys:`+harness.KeyEntry("k", "r", "")).Connect(t, "k")
		c.WantRows(t, "SELECT hired, computed, in_utc FROM hires ORDER BY id",
			`[["2023-01-01","2023-12-01","2024-01-01"],["2024-01-01","2024-01-01","2024-01-01"],[null,null,null]]`)
		if text, _ := c.Try(t, "warehouse_describe_dataset", harness.Args{"dataset": "hires"}); strings.Count(text, "Asia/Tokyo") != 1 {
			t.Errorf("only the clear column is in that zone, but the description is %s", text)
		}
	})
}
