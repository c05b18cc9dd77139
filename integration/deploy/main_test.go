// Package deploy tests the ways to install a gateway: go install, the tutorial, Helm, Compose, replicas behind nginx, and monitoring.
package deploy

import (
	"testing"

	"warehouse-mcp/integration/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
