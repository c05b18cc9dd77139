package operations

import (
	"testing"

	"warehouse-mcp/integration/harness"
)

func TestOnlyTruncationMakesAPolicyCaseIncomplete(t *testing.T) {
	t.Parallel()
	cases := harness.WriteFile(t, "cases.yaml", `
- {name: masked, role: analyst, sql: "SELECT count(*) FROM customers WHERE name LIKE 'Hazy%'", rows: [[0]]}
- {name: long cell, role: analyst, sql: "SELECT group_concat(email) FROM customers", never: [example.com]}
- {name: many rows, role: analyst, sql: "SELECT a.id FROM customers a, customers b", never: [example.com]}
`)
	harness.Run(t, nil, "", "test", "--config", "demo:shop", cases).
		Want(t, 1, `ok    masked`, `FAIL  long cell.*\n +only a part`, `FAIL  many rows.*\n +only a part`)
}
