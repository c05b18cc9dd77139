package integration

import (
	"crypto/hmac"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"warehouse-mcp/integration/testenv"
)

const salt = "integrationTestSalt0123456789"

var (
	// binDir holds the programs under test.
	binDir   string
	postgres testenv.SharedPostgres
)

func TestMain(m *testing.M) { os.Exit(runTests(m)) }

func runTests(m *testing.M) int {
	var err error
	if binDir, err = os.MkdirTemp("", "warehouse-mcp-bin-"); err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(binDir)
	defer postgres.Close()
	build := exec.Command("go", append(append([]string{"build"}, buildFlags...), "-o", binDir, "../cmd/warehouse-mcp", "../scripts/load-demo")...)
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Printf("cannot build: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// command runs a program under test with only the given variables of ours.
func command(t testing.TB, program string, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(binDir, program), args...)
	cmd.Dir = t.TempDir()
	// A zone far from UTC shows any value that depends on the host's.
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + cmd.Dir, "TZ=Pacific/Chatham"}, env...)
	return cmd
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// example gives the absolute path of a file in config/.
func example(name string) string { return must(filepath.Abs(filepath.Join("..", "config", name))) }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// pseudonym follows the documented formula.
func pseudonym(scope, value string) string { return "pii_" + digest(scopeKey(scope) + value)[:16] }

func scopeKey(scope string) string {
	mac := hmac.New(sha256.New, []byte(salt))
	mac.Write([]byte(scope))
	return hex.EncodeToString(mac.Sum(nil))
}

// duckDBFile runs a script in a new database and returns its path.
func duckDBFile(t testing.TB, script string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data.duckdb")
	db := must(sql.Open("duckdb", path+"?autoinstall_known_extensions=false"))
	defer db.Close()
	if _, err := db.Exec(script); err != nil {
		t.Fatal(err)
	}
	return path
}

// postgresDatabase runs a script in a new database, and returns the connection
// strings of its owner and of a SELECT-only login.
func postgresDatabase(t testing.TB, script string) (owner, reader string) {
	t.Helper()
	server := postgres.Get(t)
	owner = server.CreateDatabase(t)
	server.Exec(t, owner, script)
	return owner, server.CreateReader(t, owner)
}
