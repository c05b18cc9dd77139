package sqlite

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/fault"
)

const (
	tallySQL = "SELECT x, count(*) FROM t GROUP BY x"
	// slowTallySQL pauses at each row, so that a writer can come between two.
	slowTallySQL = `SELECT min(x) = max(x), count(*) FROM t WHERE (WITH RECURSIVE n(i) AS (SELECT id UNION ALL SELECT i + 1 FROM n LIMIT 600)
		SELECT max(i) FROM n)`
)

func walFile(t *testing.T, value string) string {
	return newFile(t, `PRAGMA journal_mode = wal; CREATE TABLE t (id INTEGER PRIMARY KEY, x, pad);
		INSERT INTO t WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 5000)
		SELECT i, '`+value+`', zeroblob(100) FROM n`)
}

func writer(t *testing.T, path, script string) *sql.DB {
	db, err := sql.Open("sqlite3", path)
	check(t, err)
	t.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(1)
	_, err = db.Exec(script)
	check(t, err)
	return db
}

func wantNoLog(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Stat(path + "-wal"); err == nil {
		t.Error("the write-ahead log outlived its writer")
	}
}

// wantReplaceable publishes a new file, and lets a writer have it.
func wantReplaceable(t *testing.T, b *Backend, path string) {
	t.Helper()
	wantNoLog(t, path)
	check(t, os.Rename(walFile(t, "new"), path))
	backendtest.WantRows(t, b, backendtest.Query(tallySQL), `[["new",5000]]`)
	execute(t, path, "DELETE FROM t WHERE id = 1")
	backendtest.WantRows(t, b, backendtest.Query(tallySQL), `[["new",4999]]`)
}

// whileReading does work in the middle of a slow query, and returns the query's rows.
func whileReading(t *testing.T, b *Backend, work func()) string {
	check(t, b.Ping(t.Context()))
	rows := make(chan string)
	go func() {
		table, err := b.Run(t.Context(), backendtest.Query(slowTallySQL))
		if err != nil {
			rows <- err.Error()
		} else {
			rows <- string(table.Rows)
		}
	}()
	time.Sleep(200 * time.Millisecond)
	work()
	return <-rows
}

func TestAnIdleGatewayKeepsNoLogAlive(t *testing.T) {
	path := walFile(t, "old")
	b := open(t, path, 1)
	backendtest.WantRows(t, b, backendtest.Query(tallySQL), `[["old",5000]]`)
	wantNoLog(t, path)
	db := writer(t, path, "UPDATE t SET x = 'mid' WHERE id <= 1500")
	backendtest.WantRows(t, b, backendtest.Query(tallySQL), `[["mid",1500],["old",3500]]`)
	check(t, db.Close())
	wantReplaceable(t, b, path)
}

func TestAQueryKeepsNoLogAliveAndReadsOneState(t *testing.T) {
	backendtest.SkipIfShort(t)
	for name, before := range map[string]string{"no log yet": "SELECT 1", "a log in use": "UPDATE t SET pad = zeroblob(99) WHERE id = 1"} {
		t.Run(name, func(t *testing.T) {
			path := walFile(t, "old")
			b, db := open(t, path, 1), writer(t, path, before)
			rows := whileReading(t, b, func() {
				_, err := db.Exec("UPDATE t SET x = 'mid'")
				check(t, err)
				check(t, db.Close())
				wantNoLog(t, path)
			})
			if rows != "[[1,5000]]" {
				t.Errorf("got %s", rows)
			}
			wantReplaceable(t, b, path)
		})
	}
}

func TestAQueryOutlastsWritersThatComeAndGo(t *testing.T) {
	backendtest.SkipIfShort(t)
	path := walFile(t, "old")
	b := open(t, path, 1)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	go func() {
		defer stop()
		if table, err := b.Run(ctx, backendtest.Query(slowTallySQL)); err != nil || string(table.Rows) != "[[1,5000]]" {
			t.Errorf("got %v, %v", table, err)
		}
	}()
	for n := 0; ctx.Err() == nil; n++ {
		execute(t, path, "UPDATE t SET x = "+strconv.Itoa(n))
		time.Sleep(30 * time.Millisecond)
	}
	var verdict string
	check(t, writer(t, path, "SELECT 1").QueryRow("PRAGMA integrity_check").Scan(&verdict))
	if verdict != "ok" {
		t.Error(verdict)
	}
}

func TestALogIsNotMixedIntoTheFileThatReplacedItsOwn(t *testing.T) {
	path := walFile(t, "old")
	b := open(t, path, 1)
	writer(t, path, "UPDATE t SET x = 'mid' WHERE id <= 1500")
	check(t, b.Ping(t.Context()))
	check(t, os.Rename(walFile(t, "new"), path))
	failure := backendtest.Fail(t.Context(), t, b, backendtest.Query(tallySQL))
	if failure.Code != fault.Unavailable || !strings.Contains(failure.Summary, "write-ahead log") {
		t.Errorf("got %+v", failure)
	}
	check(t, os.Remove(path+"-wal"))
	check(t, os.Remove(path+"-shm"))
	backendtest.WantRows(t, b, backendtest.Query(tallySQL), `[["new",5000]]`)
}

func TestALogLeftByACrashIsRead(t *testing.T) {
	path, crashed := walFile(t, "old"), t.TempDir()+"/crashed.sqlite"
	writer(t, path, "UPDATE t SET x = 'mid'")
	for _, suffix := range []string{"", "-wal"} {
		content, err := os.ReadFile(path + suffix)
		check(t, err)
		check(t, os.WriteFile(crashed+suffix, content, 0o600))
	}
	backendtest.WantRows(t, open(t, crashed, 1), backendtest.Query(tallySQL), `[["mid",5000]]`)
	if files, _ := filepath.Glob(crashed + "*"); len(files) != 2 {
		t.Errorf("the gateway left %q", files)
	}
}

// With nothing committed in it, an engine that could write would delete the log as it closes.
func TestALogInItsFirstTransactionIsLeftAlone(t *testing.T) {
	path := walFile(t, "old")
	b, db := open(t, path, 1), writer(t, path, "PRAGMA cache_size = 1; BEGIN; UPDATE t SET x = 'mid'")
	backendtest.WantRows(t, b, backendtest.Query(tallySQL), `[["old",5000]]`)
	_, err := db.Exec("COMMIT")
	check(t, err)
	backendtest.WantRows(t, b, backendtest.Query(tallySQL), `[["mid",5000]]`)
}

func TestReadsAreWholeBesideAWriterThatRestartsItsLog(t *testing.T) {
	backendtest.SkipIfShort(t)
	path := walFile(t, "old")
	b, db := open(t, path, 1), writer(t, path, "PRAGMA wal_autocheckpoint = 400; PRAGMA synchronous = off")
	done := make(chan struct{})
	go func() {
		defer close(done)
		for n := range 300 {
			if _, err := db.Exec("UPDATE t SET x = ?", n); err != nil {
				t.Error(err)
			}
		}
	}()
	for writing := true; writing; {
		backendtest.WantRows(t, b, backendtest.Query("SELECT count(DISTINCT x), count(*) FROM t"), "[[1,5000]]")
		select {
		case <-done:
			writing = false
		default:
		}
	}
	backendtest.WantRows(t, b, backendtest.Query(tallySQL), "[[299,5000]]")
}
