// Package testenv owns what tests need from the machine: programs, public data
// and servers on loopback.
package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// Missing skips a test that lacks something and says what. Under CI, where
// everything is installed, it fails the test.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatalf("CI must provide %s", what)
	}
	tb.Skipf("skipped: needs %s", what)
}

// Data returns the path of a file in the folder of public test data.
func Data(tb testing.TB, name string) string {
	tb.Helper()
	root := os.Getenv("WAREHOUSE_MCP_TEST_DATA")
	if root == "" {
		Missing(tb, "the public test data, in the folder that WAREHOUSE_MCP_TEST_DATA names")
	}
	return filepath.Join(root, filepath.FromSlash(name))
}
