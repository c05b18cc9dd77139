// Package testenv owns what tests need from the machine: programs, public data
// and servers on loopback. Under -short, asking for any of them skips the test.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// SkipIfShort skips, under -short, a test that needs something outside its own process.
func SkipIfShort(tb testing.TB, needs string) {
	tb.Helper()
	if testing.Short() {
		tb.Skipf("skipped under -short: needs %s", needs)
	}
}

// Missing skips a test that lacks something and says what. Under CI, where
// everything is installed, it fails the test, except under -short.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	SkipIfShort(tb, what)
	if os.Getenv("CI") != "" {
		tb.Fatalf("CI must provide %s", what)
	}
	tb.Skipf("skipped: needs %s", what)
}

// Program returns the path of a program that the test cannot do without.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	SkipIfShort(tb, "the "+name+" program")
	path, err := exec.LookPath(name)
	if err != nil {
		if path, err = exec.LookPath("/usr/sbin/" + name); err != nil {
			Missing(tb, "the "+name+" program")
		}
	}
	return path
}

// builtApart returns the path of a program that is a module of its own, from the variable that names it.
func builtApart(tb testing.TB, folder, variable string) string {
	tb.Helper()
	SkipIfShort(tb, "a build of "+folder)
	program := os.Getenv(variable)
	if !filepath.IsAbs(program) {
		Missing(tb, "a build of "+folder+", at the absolute path that "+variable+" gives")
	}
	return program
}

// Data returns the path of a file in the folder of public test data.
func Data(tb testing.TB, name string) string {
	tb.Helper()
	SkipIfShort(tb, "the public test data")
	root := os.Getenv("WAREHOUSE_MCP_TEST_DATA")
	if root == "" {
		Missing(tb, "the public test data, in the folder that WAREHOUSE_MCP_TEST_DATA names")
	}
	return filepath.Join(root, filepath.FromSlash(name))
}
