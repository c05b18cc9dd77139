// Package security tests that a caller learns nothing beyond its policy: row filters, masks, redaction, sign-in and revocation.
package security

import (
	"testing"

	"warehouse-mcp/integration/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
