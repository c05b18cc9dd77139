// Package operations tests running a gateway: its commands, reloads and limits, cancellation, and recovery from failures.
package operations

import (
	"testing"

	"warehouse-mcp/integration/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
