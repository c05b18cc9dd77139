// Package bench holds the benchmarks of the built binary. scripts/bench.sh runs them.
package bench

import (
	"testing"

	"warehouse-mcp/integration/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
