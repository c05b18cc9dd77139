package engines

import (
	"testing"

	"warehouse-mcp/integration/harness"
)

func TestAWindowReadsOnlyThePartitionsThatPassItsFilters(t *testing.T) {
	folder := t.TempDir()
	harness.DuckDBFile(t, `COPY (SELECT ['a', 'b'][range % 2 + 1] AS tenant, range // 4 AS shop, range AS n FROM range(8))
		TO '`+folder+`/sales' (FORMAT parquet, PARTITION_BY tenant)`)
	g := serveLake(t, folder, `
  - {name: sales, files: '@/sales/*/*.parquet', columns: [tenant, shop, n, {name: top, sql: max(n) OVER (PARTITION BY shop)}]}`, "sales")

	const window = "SELECT n, max(n) OVER (PARTITION BY shop) FROM sales WHERE tenant = 'a' ORDER BY n"
	const rows = "[[0,2],[2,2],[4,6],[6,6]]"
	g.Connect(t, "all").WantRows(t, window, rows)
	g.Connect(t, "tenant").WantRows(t, window, rows)
	g.Connect(t, "tenant").WantRows(t, "SELECT n, top FROM sales ORDER BY n", rows)
}
