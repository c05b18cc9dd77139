package harness

import (
	"os"
	"path/filepath"
	"testing"
)

// WriteFile writes a file in a new temporary folder, and returns its path.
func WriteFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// projectRoot is the nearest folder above the suite's that holds a go.mod.
var projectRoot = func() string {
	for dir := Must(os.Getwd()); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	panic("the tests must run inside the project")
}()

// ProjectPath gives the absolute path of one of the project's files.
func ProjectPath(name string) string { return filepath.Join(projectRoot, name) }

// ProjectText reads one of the project's files.
func ProjectText(name string) string { return ReadFile(ProjectPath(name)) }

// ExampleConfig gives the absolute path of a file in config/.
func ExampleConfig(name string) string { return ProjectPath("config/" + name) }

// ReadFile reads a file that must exist.
func ReadFile(path string) string {
	return string(Must(os.ReadFile(path)))
}
