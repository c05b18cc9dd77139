// Package engines tests that every engine gives right answers, and the same ones.
package engines

import (
	"testing"

	"warehouse-mcp/integration/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
