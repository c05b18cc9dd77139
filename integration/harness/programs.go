package harness

import (
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"warehouse-mcp/integration/testenv"
)

// Main runs a suite, and then ends the servers that its tests share. Call it from TestMain.
func Main(m *testing.M) {
	// Tests mostly wait for other processes, so more of them than cores run at once. A -parallel flag overrides this.
	if err := flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	defer postgres.Close()
	for _, server := range mysqlServers {
		defer server.Close()
	}
	m.Run()
}

var postgres testenv.SharedPostgres

// SharedPostgres returns the suite's Postgres, which starts at first use.
func SharedPostgres(t testing.TB) *testenv.PostgresServer {
	t.Helper()
	return postgres.Get(t)
}

// Each program is built at first use. The race detector is worth its cost only in the gateway.
var (
	buildGateway   = sync.OnceValues(func() (string, error) { return build("cmd/warehouse-mcp", raceEnabled) })
	buildLoader    = sync.OnceValues(func() (string, error) { return build("scripts/load-demo", false) })
	buildSQLRunner = sync.OnceValues(func() (string, error) { return build("integration/harness/sqlrunner", false) })
)

// Binary returns the path of the warehouse-mcp under test: the one that WAREHOUSE_MCP_TEST_BINARY names, or else a build of this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	testenv.SkipIfShort(t, "a build of warehouse-mcp")
	if ready := os.Getenv("WAREHOUSE_MCP_TEST_BINARY"); ready != "" {
		if _, err := os.Stat(ready); err != nil || !filepath.IsAbs(ready) {
			t.Fatalf("WAREHOUSE_MCP_TEST_BINARY must be the absolute path of a program, not %q", ready)
		}
		return ready
	}
	return built(t, buildGateway)
}

// DemoLoader returns the path of a build of scripts/load-demo.
func DemoLoader(t testing.TB) string {
	t.Helper()
	return built(t, buildLoader)
}

// BinaryHasRaceDetector reports whether the gateway under test was built with -race.
func BinaryHasRaceDetector(t testing.TB) bool {
	return slices.Contains(Must(buildinfo.ReadFile(Binary(t))).Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// SearchPath returns a PATH variable under which a shell script finds each program by its name.
func SearchPath(t testing.TB, programs map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, path := range programs {
		NoError(t, os.Symlink(path, filepath.Join(dir, name)))
	}
	return "PATH=" + dir + ":" + os.Getenv("PATH")
}

func built(t testing.TB, program func() (string, error)) string {
	t.Helper()
	testenv.SkipIfShort(t, "a build of the project's programs")
	path, err := program()
	NoError(t, err)
	return path
}

// build compiles a program into integration/.bin, which all suites share. Linking DuckDB is slow, and go build
// skips the link when it finds the program up to date.
func build(pkg string, race bool) (string, error) {
	path := ProjectPath("integration/.bin/" + filepath.Base(pkg))
	if race {
		path += "-race"
	}
	unlock, err := LockFile(path + ".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	// Writing debug information is much of a link's time. Stack traces need none.
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-buildvcs=false", "-race="+strconv.FormatBool(race), "-o", path, "./"+pkg)
	cmd.Dir = projectRoot
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, out)
	}
	return path, watchSources()
}

// watchSources lists the project's source folders. A suite does not import the programs that it runs, so without this
// go test would reuse a cached result after they have changed.
func watchSources() error {
	var errs []error
	for _, folder := range []string{"cmd", "pkg", "scripts", "integration/harness", "go.sum"} {
		errs = append(errs, filepath.WalkDir(ProjectPath(folder), func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
	return errors.Join(errs...)
}

// LockFile waits until no other process holds the lock at path, and takes it.
func LockFile(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o644)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() { file.Close() }, nil
}
