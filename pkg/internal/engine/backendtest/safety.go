package backendtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
)

// patience is how long a case waits for what should happen at once. It is long
// so that a busy machine fails nothing.
const patience = 20 * time.Second

func (s *suite) locks() {
	refused := func(t *testing.T, statements ...string) {
		t.Helper()
		for _, sql := range statements {
			_ = Fail(t.Context(), t, s.backend, Query(sql))
			WantRows(t, s.backend, Query("SELECT count(*), max(id) FROM "+s.items()), "[[3,3]]")
		}
	}
	s.check("locks/writes", func(t *testing.T) {
		refused(t, s.Writes...)
		refused(t,
			"INSERT INTO "+s.items()+" (id) VALUES (4)",
			"UPDATE "+s.items()+" SET id = 9 WHERE id = 1",
			"DELETE FROM "+s.items()+" WHERE id = 1",
			"DROP VIEW "+s.Qualifier+"cheap_items",
			"CREATE TABLE "+s.Qualifier+"made AS SELECT 1 AS n",
			"CREATE TEMPORARY TABLE made AS SELECT 1 AS n")
	})
	s.check("locks/stacked statements", func(t *testing.T) {
		remove := "DELETE FROM " + s.items() + " WHERE id = 1"
		refused(t, "SELECT 1; SELECT 2", "SELECT 1; "+remove, "COMMIT; "+remove, remove+"; SELECT 1")
	})
	s.check("locks/files", func(t *testing.T) {
		dir := openFolder(t)
		existing, absent := filepath.Join(dir, "existing.csv"), filepath.Join(dir, "absent.csv")
		if err := os.WriteFile(existing, []byte("name\nplanted-file\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		statements := s.FileAccess(existing, absent)
		if len(statements) == 0 {
			t.Fatal("the engine gives no statement to try")
		}
		refused(t, statements...)
		if _, err := os.Stat(absent); err == nil {
			t.Error("a file was written")
		}
	})
}

// openFolder makes a folder that a server under another account may use, so
// that a refusal is the engine's and not the file system's.
func openFolder(t *testing.T) string {
	dir, err := os.MkdirTemp("", "backendtest-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	return dir
}

// shown is all of a failure that may reach a caller.
func shown(f *engine.Failure) string {
	return fmt.Sprintf("%s %q %q %q %q", f.Code, f.Summary, f.Detail, f.Quotes, f.UnknownColumn)
}

func (s *suite) failures() {
	s.check("failures/bad value", func(t *testing.T) {
		sql := "SELECT " + s.spelling("failures/bad value", "CAST(name AS INTEGER)") + " FROM " + s.items() + " WHERE id = "
		first := Fail(t.Context(), t, s.backend, Query(sql+"1"))
		second := Fail(t.Context(), t, s.backend, Query(sql+"2"))
		WantCode(t, first, fault.QueryFailed)
		if shown(first) != shown(second) || strings.Contains(shown(first), "planted") {
			t.Errorf("the failure depends on the row:\n%s\n%s", shown(first), shown(second))
		}
	})
	s.check("failures/unknown column", func(t *testing.T) {
		for _, column := range []string{"nme", "i.nme"} {
			failure := Fail(t.Context(), t, s.backend, Query("SELECT "+column+" FROM "+s.items()+" i"))
			WantCode(t, failure, fault.QueryFailed)
			if failure.UnknownColumn != "nme" || strings.Contains(shown(failure), "items") {
				t.Errorf("%s: got %s", column, shown(failure))
			}
		}
	})
	s.check("failures/unknown table", func(t *testing.T) {
		failure := Fail(t.Context(), t, s.backend, Query("SELECT * FROM "+s.Qualifier+"itemz"))
		if strings.Contains(shown(failure), "items") || strings.Contains(failure.Summary, "itemz") {
			t.Errorf("got %s", shown(failure))
		}
	})
}

func (s *suite) cancellation() {
	// runFor gives the query time to reach the engine.
	runFor := 300 * time.Millisecond
	if testing.Short() {
		runFor /= 10
	}
	s.check("cancel/deadline", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), runFor)
		defer cancel()
		s.wantEnded(ctx, t)
	})
	s.check("cancel/caller leaves", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer time.AfterFunc(runFor, cancel).Stop()
		s.wantEnded(ctx, t)
	})
	s.check("cancel/before the start", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		s.wantEnded(ctx, t)
	})
}

func (s *suite) wantEnded(ctx context.Context, t *testing.T) {
	deadline := time.Now().Add(patience)
	WantCode(t, Fail(ctx, t, s.backend, Query(s.Endless)), fault.Timeout)
	for s.Running != nil && s.Running(t) && time.Now().Before(deadline) {
		time.Sleep(20 * time.Millisecond)
	}
	WantRows(t, s.backend, Query("SELECT 1 AS n"), "[[1]]")
	if time.Now().After(deadline) {
		t.Error("the query went on in the engine")
	}
}
