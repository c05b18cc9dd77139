package security

import (
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

func TestAnAttributeIsNeverRoundedToAnotherRowsValue(t *testing.T) {
	t.Parallel()
	const config = `
datasets: [{name: t, table: t, columns: [id]}]
roles:
  - {name: by_tenant, datasets: "*", row_filters: {t: "tenant = :tenant"}}
  - {name: by_day, datasets: "*", row_filters: {t: "day IN ::days"}}
keys:`
	const noon = "'2025-01-01T12:00:00'"
	keys := harness.KeyEntry("whole", "by_tenant", "attributes: {tenant: 3.0}") +
		harness.KeyEntry("fraction", "by_tenant", "attributes: {tenant: 2.5}") +
		harness.KeyEntry("noon", "by_day", "attributes: {days: ["+noon+"]}") +
		harness.KeyEntry("noons", "by_day", "attributes: {days: ["+strings.Repeat(noon+", ", 100)+"]}")
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		g := e.Serve(t, "CREATE TABLE t (id int, tenant int, day date); INSERT INTO t VALUES (1, 3, '2025-01-01')", config+keys)
		g.Connect(t, "whole").WantRows(t, "SELECT id FROM t", "[[1]]")
		for _, key := range []string{"fraction", "noon", "noons"} {
			got := g.PostSQL(t.Context(), key, "SELECT id FROM t")
			if !strings.HasPrefix(got, "unavailable") && !strings.Contains(got, `"rows":[]`) {
				t.Errorf("%s got %s", key, got)
			}
		}
	})
}
