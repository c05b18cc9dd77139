package gateway

import (
	"cmp"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "github.com/mattn/go-sqlite3"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
)

var shopConfig = `connection: {kind: sqlite, path: old.db}
audit_log: audit.jsonl
default_role: staff
datasets:
- {name: orders, table: orders, columns: [id, tenant]}
roles:
- {name: staff, datasets: "*"}
- {name: partner, datasets: [orders], row_filters: {orders: "tenant = :tenant"}}
- {name: viewer, datasets: [orders], run_sql: false}
keys:
- {name: globex, role: partner, attributes: {tenant: tenant-a}, sha256: '` + auth.Hash("globex-key") + `'}
- {name: former, role: staff, expires: 2001-01-01, sha256: '` + auth.Hash("former-key") + `'}
- {name: ada, role: staff, sha256: '` + auth.Hash("ada-key") + `'}
`

// shop is a gateway in a folder with two SQLite files. old.db has the orders 1 and 2, and new.db has 3 and 4.
type shop struct {
	*Gateway
	t       *testing.T
	dir     string
	signals chan os.Signal
	// reloads gets the log line with the outcome of each reload.
	reloads chan string
}

// openShop serves shopConfig, with the given pairs of old and new text replaced.
func openShop(t *testing.T, edits ...string) *shop {
	t.Helper()
	s := &shop{t: t, dir: t.TempDir(), signals: make(chan os.Signal), reloads: make(chan string, 10)}
	const create = "CREATE TABLE orders (id INTEGER, tenant TEXT); INSERT INTO orders VALUES "
	s.exec("old.db", create+"(1, 'tenant-a'), (2, 'tenant-b')")
	s.exec("new.db", create+"(3, 'tenant-a'), (4, 'tenant-b')")
	s.writeConfig(edits)
	getenv := func(string) string { return "" }
	watcher := config.NewWatcher(filepath.Join(s.dir, "shop.yaml"), getenv)
	cfg, err := watcher.Load()
	must(t, err)
	s.Gateway, err = New(t.Context(), cfg, Options{Getenv: getenv, Stderr: s, Watcher: watcher, Reload: s.signals})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// Write takes the gateway's log.
func (s *shop) Write(line []byte) (int, error) {
	if text := string(line); strings.Contains(text, reloaded) || strings.Contains(text, rejected) {
		s.reloads <- text
	}
	return len(line), nil
}

const (
	reloaded = "reloaded the configuration"
	rejected = "the configuration is invalid"
)

func (s *shop) exec(file, statements string) {
	s.t.Helper()
	db, err := sql.Open("sqlite3", filepath.Join(s.dir, file)+"?_sync=0")
	must(s.t, err)
	defer db.Close()
	_, err = db.Exec(statements)
	must(s.t, err)
}

func (s *shop) writeConfig(edits []string) {
	s.t.Helper()
	must(s.t, os.WriteFile(filepath.Join(s.dir, "shop.yaml"), []byte(strings.NewReplacer(edits...).Replace(shopConfig)), 0o600))
}

// reloadWith edits shopConfig, signals the gateway, and returns the line that it logs.
func (s *shop) reloadWith(edits ...string) string {
	s.t.Helper()
	s.writeConfig(edits)
	s.signals <- syscall.SIGHUP
	select {
	case line := <-s.reloads:
		return line
	case <-time.After(time.Minute):
		s.t.Fatal("the reload did not end")
		return ""
	}
}

// orders returns the ids that who sees, or the refusal.
func (s *shop) orders(who Identity) string {
	table, err := s.Query(s.t.Context(), who, "SELECT id FROM orders ORDER BY id", "")
	if err != nil {
		return err.Error()
	}
	return string(table.Result.Rows)
}

// isOpen says whether a snapshot's warehouse still answers, once pending closes have ended.
func (s *shop) isOpen(snap *snapshot) bool {
	s.closing.Wait()
	return snap.warehouses[snap.config.Connections[0].Name].Backend.Ping(s.t.Context()) == nil
}

func (s *shop) lastAuditLine() string {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir, "audit.jsonl"))
	must(s.t, err)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return lines[len(lines)-1]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", cmp.Or(got, "nothing"), want)
		}
	}
}
