// Package bench holds the benchmarks of the built binary. scripts/bench.sh runs them.
package bench

import (
	"testing"

	"warehouse-mcp/integration/harness"
)

func TestMain(m *testing.M) {
	harness.SuiteEnv = []string{"WAREHOUSE_MCP_AUDIT_KEY=7d1e4b0a96c3582f0e6a1d94b7c2f358"} // as in production, each line is sealed with a key
	harness.Main(m)
}
