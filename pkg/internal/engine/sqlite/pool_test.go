package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/fault"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func holding(value string) string { return "CREATE TABLE t (x); INSERT INTO t VALUES (" + value + ")" }

func wantValue(t *testing.T, b *Backend, want string) {
	t.Helper()
	backendtest.WantRows(t, b, backendtest.Query("SELECT max(x) FROM t"), "[["+want+"]]")
}

func wantFailure(t *testing.T, b *Backend, sql string, code fault.Code) {
	t.Helper()
	backendtest.WantCode(t, backendtest.Fail(t.Context(), t, b, backendtest.Query(sql)), code)
}

func TestTheFileMayComeChangeAndGo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b?mode=rw#%41é.db")
	b := open(t, path, 1)
	wantFailure(t, b, "SELECT 1", fault.Unavailable)
	if _, err := os.Stat(path); err == nil {
		t.Error("the file was made")
	}
	for _, value := range []string{"1", "2"} {
		check(t, os.Rename(newFile(t, holding(value)), path))
		wantValue(t, b, value)
	}
	check(t, os.WriteFile(path, []byte(strings.Repeat("name,amount\r\n", 100)), 0o600))
	failure, _ := errors.AsType[*engine.Failure](b.Ping(t.Context()))
	if failure == nil || failure.Code != fault.Unavailable || !strings.Contains(failure.Engine, "not a database") {
		t.Errorf("a CSV file gives %#v", failure)
	}
	check(t, os.Remove(path))
	wantFailure(t, b, "SELECT 1", fault.Unavailable)
	check(t, os.Symlink(newFile(t, holding("3")), path))
	wantValue(t, b, "3")
}

func TestAWritersCommitsAreServed(t *testing.T) {
	for _, mode := range []string{"wal", "delete"} {
		path := newFile(t, "PRAGMA journal_mode = "+mode+";"+holding("1"))
		b := open(t, path, 1)
		wantValue(t, b, "1")
		writer, err := sql.Open("sqlite3", path)
		check(t, err)
		_, err = writer.Exec("INSERT INTO t VALUES (2); BEGIN; INSERT INTO t VALUES (3)")
		check(t, err)
		wantValue(t, b, "2")
		check(t, writer.Close())
	}
}

func TestAWALFileIsReadWhereNoLogCanBeMade(t *testing.T) {
	path := newFile(t, "PRAGMA journal_mode = wal;"+holding("1"))
	// Unlike a read-only folder, this stops root too.
	check(t, os.Symlink(filepath.Join(path, "nowhere"), path+"-wal"))
	wantValue(t, open(t, path, 1), "1")
}

func TestAKilledChildIsReplaced(t *testing.T) {
	b := open(t, newFile(t, holding("1")), 1)
	wantValue(t, b, "1")
	w := b.Idle()[0]
	check(t, w.Cmd.Process.Kill())
	<-w.Exited
	wantValue(t, b, "1")
	b.Close()
	wantFailure(t, b, "SELECT 1", fault.Unavailable)
	if stats := b.Pool(); stats.Open != 0 {
		t.Errorf("after Close: %+v", stats)
	}
}

func TestDeathInAQueryCostsOneCall(t *testing.T) {
	backendtest.SkipIfShort(t)
	b := open(t, newFile(t, holding("1")), 1)
	wantValue(t, b, "1")
	w := b.Idle()[0]
	time.AfterFunc(time.Second, func() { _ = w.Cmd.Process.Kill() })
	wantFailure(t, b, endless, fault.TooExpensive)
	wantValue(t, b, "1")
}

// The engine would spend hours inside this one call of trim.
func TestAnInterruptEndsOneLongCall(t *testing.T) {
	backendtest.SkipIfShort(t)
	b := open(t, newFile(t, holding("1")), 2)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := b.Run(ctx, backendtest.Query("SELECT trim(printf('%.*c', 9000000, 'a'), printf('%.*c', 900000, 'b') || 'a')"))
		ended <- err
	}()
	for start := time.Now(); b.Pool().InUse == 0 || time.Since(start) < 500*time.Millisecond; time.Sleep(50 * time.Millisecond) {
		wantValue(t, b, "1")
	}
	cancel()
	if failure, _ := errors.AsType[*engine.Failure](<-ended); failure == nil || failure.Code != fault.Timeout {
		t.Errorf("got %#v", failure)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	backendtest.SkipIfShort(t)
	const count = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT "
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	wide := func(columns int) string {
		return "SELECT x" + strings.Repeat(", x", columns-1) +
			" FROM (SELECT hex(zeroblob(7000000)) || '@a.bc' AS x LIMIT 1), (VALUES (1), (2), (3))"
	}
	b := open(t, newFile(t, holding("1")), 1)
	for _, sql := range []string{
		"WITH RECURSIVE s(x) AS (SELECT 'x' UNION ALL SELECT x || x FROM s) SELECT max(length(x)) FROM s",
		"SELECT zeroblob(1000000000)",
		"SELECT randomblob(1000000000)",
		"SELECT replace(hex(zeroblob(100000)), '0', hex(zeroblob(100000)))",
		count + "5000) SELECT group_concat(hex(zeroblob(100000))) FROM n",
		count + "1000) SELECT json_group_array(hex(zeroblob(100000))) FROM n",
		wide(1000),
		"SELECT *" + strings.Repeat(", *", 999) + " FROM (SELECT 1 AS " + strings.Repeat("a", 15000) + ")",
	} {
		backendtest.WantCode(t, backendtest.Fail(ctx, t, b, backendtest.Query(sql)), fault.TooExpensive)
	}
	// The rest measures the children's memory, in which the race detector's own would count.
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return
	}
	for _, sql := range []string{
		wide(4),
		"SELECT printf('%1000000000d', 1)",
		"SELECT _gw_pseudonym('', zeroblob(15000000)), hex(zeroblob(7000000)) REGEXP 'x'",
		count + "20000) SELECT count(*) FROM (SELECT i, randomblob(8000) AS x FROM n ORDER BY x LIMIT -1 OFFSET 1) WHERE x > ''",
	} {
		query := backendtest.Query(sql)
		query.Caps.RedactEmails = true
		_, err := b.Run(ctx, query)
		if t.Logf("%.60s: %v", sql, err); err != nil {
			failure, _ := errors.AsType[*engine.Failure](err)
			backendtest.WantCode(t, failure, fault.TooExpensive)
		}
	}
	b.Close()
	var usage syscall.Rusage
	check(t, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	if runtime.GOOS != "linux" {
		return // the unit differs
	}
	if t.Logf("the largest child took %d MB", usage.Maxrss>>10); usage.Maxrss>>10 > 300 {
		t.Error("that is over 300 MB")
	}
}
