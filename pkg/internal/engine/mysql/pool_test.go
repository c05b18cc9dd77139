package mysql

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/fault"
)

// eventually is patient, so that a busy machine fails nothing.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

func TestQueriesEndThoughTheLoginHasNoConnectionLeft(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture)
		d.exec("ALTER USER {db}_reader WITH MAX_USER_CONNECTIONS 3")
		b := openBackend(t, d.reader, 2)
		ctx, hangUp := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		for key := range 2 {
			// MySQL's information_schema.processlist fails while any query holds a character of four bytes.
			query := backendtest.Query("/* 😀 */ " + endless)
			query.Key = fmt.Sprint(key)
			callers.Go(func() { _, _ = b.Run(ctx, query) })
		}
		eventually(t, "both queries ran", func() bool { return d.running() == 2 })
		if err := b.Ping(t.Context()); err != nil {
			t.Errorf("a full pool failed a ping: %#v", err)
		}
		hangUp()
		callers.Wait()
		eventually(t, "both queries ended", func() bool { return d.running() == 0 })
	})
}

func TestAKillMeetsNoOtherQuery(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture)
		query := d.queryOn("items", "SELECT sleep(0.002) FROM items LIMIT 1")
		for range 40 {
			ctx, cancel := context.WithTimeout(t.Context(), rand.N(4*time.Millisecond))
			if table, err := d.Run(ctx, query); err == nil && string(table.Rows) != "[[0]]" {
				t.Errorf("a query that was cut short gave %s", table.Rows)
			}
			cancel()
			backendtest.WantRows(t, d, query, "[[0]]")
		}
	})
}

func TestASessionOfAnotherClientIsNotKilled(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture)
		other, err := connect(d.pool.config)
		if err != nil {
			t.Fatal(err)
		}
		defer other.close()
		if d.kill(thread{other.thread.id, "127.0.0.1:1"}) || other.exec("DO 0") != nil {
			t.Error("it was killed for its id alone")
		}
	})
}

func TestAHugeResultIsNotReadToItsEnd(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture)
		_, tables, _ := strings.Cut(endless, " FROM ")
		query := backendtest.Query("SELECT repeat('x', 500) FROM " + tables)
		// Without the join buffer, rows come at once.
		settings := "&optimizer_switch='block_nested_loop=off'"
		if server.Flavor == testenv.MariaDB {
			settings = "&join_cache_level=0"
		}
		b := openBackend(t, d.reader+settings, 1)
		if table, err := b.Run(t.Context(), query); err != nil || !table.CutBySize {
			t.Fatalf("got %#v", err)
		}
		eventually(t, "the query ended", func() bool { return d.running() == 0 })
		backendtest.WantRows(t, b, backendtest.Query("SELECT 1"), "[[1]]")
	})
}

func TestAnOperatorsKillIsNamed(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture)
		id := d.rowsOf(t, "SELECT concat(connection_id())")[0][0]
		errs := make(chan error, 1)
		go func() {
			_, err := d.Run(t.Context(), backendtest.Query(endless))
			errs <- err
		}()
		eventually(t, "the query ran", func() bool { return d.running() == 1 })
		d.exec("KILL QUERY " + id)
		if failure, ok := errors.AsType[*engine.Failure](<-errs); !ok || !failure.StoppedByWarehouse {
			t.Errorf("got %#v", failure)
		}
	})
}

func TestARestartCostsOnlyTheCallsInFlight(t *testing.T) {
	backendtest.SkipIfShort(t)
	t.Parallel()
	for _, flavor := range testenv.Flavors {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			server := testenv.StartMySQL(t, flavor)
			d := newDatabase(t, server, backendtest.Fixture)
			idle, query := openBackend(t, d.reader, 4), d.queryOn("items", "SELECT sleep(0.02) FROM items LIMIT 1")
			var callers sync.WaitGroup
			for range 3 {
				callers.Go(func() { _, _ = idle.Run(t.Context(), query) })
			}
			callers.Wait()
			callers.Go(func() {
				if _, err := d.Run(t.Context(), backendtest.Query(endless)); err == nil {
					t.Error("a query outlived its server")
				}
			})
			eventually(t, "the query ran", func() bool { return d.running() == 1 })
			server.Stop()
			callers.Wait()
			backendtest.WantCode(t, backendtest.Fail(t.Context(), t, d, query), fault.Unavailable)
			if d.Ping(t.Context()) == nil {
				t.Error("a stopped server answered")
			}
			server.Start(t)
			for range 3 {
				backendtest.WantRows(t, idle, query, "[[0]]")
				backendtest.WantRows(t, d, query, "[[0]]")
			}
		})
	}
}

func TestAHintDoesNotOutlastTheDeadline(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture)
		query := backendtest.Query(strings.Replace(endless, "SELECT", "SELECT /*+ MAX_EXECUTION_TIME(999999999) */", 1))
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		backendtest.WantCode(t, backendtest.Fail(ctx, t, d, query), fault.Timeout)
		left := time.Now()
		eventually(t, "the query ended", func() bool { return d.running() == 0 })
		t.Logf("the query ended within %s of its deadline", time.Since(left))
	})
}
