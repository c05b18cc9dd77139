package integration

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// startForever starts foreverSQL as one of two callers, and returns how to abandon it.
type startForever func(caller int) (abandon func())

func foreverOverHTTP(tb testing.TB, s store) (rig, startForever) {
	r := s.serve(tb, numbersConfig)
	return r, func(caller int) func() {
		// The client closes the connection of a request that is cancelled.
		ctx, cancel := context.WithCancel(tb.Context())
		r.beginSQL(ctx, []string{"steady", "greedy"}[caller], foreverSQL)
		return cancel
	}
}

func foreverOverStdio(tb testing.TB, s store) (rig, startForever) {
	cmd := command(tb, "warehouse-mcp", s.env, "--config", s.configFile(tb, numbersConfig), "--key", "steady")
	in := must(cmd.StdinPipe())
	succeed(tb, cmd.Start())
	tb.Cleanup(func() {
		if err := errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); err != nil {
			tb.Errorf("the gateway ended with %v", err)
		}
	})
	return rig{&server{cmd: cmd}, s}, func(id int) func() {
		must(fmt.Fprintf(in, "%s\n", toolMessage(id, "warehouse_run_sql", args{"sql": foreverSQL})))
		return func() {
			must(fmt.Fprintf(in, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`+"\n", id))
		}
	}
}

var foreverTransports = []struct {
	name  string
	serve func(testing.TB, store) (rig, startForever)
}{{"http", foreverOverHTTP}, {"stdio", foreverOverStdio}}

// abandonOneOfTwo returns how long the abandoned query went on in the engine.
func (r rig) abandonOneOfTwo(tb testing.TB, begin startForever) time.Duration {
	abandonOther := begin(0)
	other := r.awaitWork(tb)
	abandon := begin(1)
	own := r.awaitWork(tb, other)

	began := time.Now()
	abandon()
	eventually(tb, "the query to end", func() bool { return !slices.Contains(r.working(tb), own) })
	took := time.Since(began)
	if still := r.awaitWork(tb); still != other {
		tb.Errorf("process %d works, not the other caller's %d", still, other)
	}
	abandonOther()
	r.awaitRest(tb)
	return took
}

func TestLeavingEndsTheQueryInTheEngine(t *testing.T) {
	t.Parallel()
	onRoutes(t, allRoutes, func(t *testing.T, route route) {
		s := route.fill(t, numbersScript)
		for _, transport := range foreverTransports {
			t.Run(transport.name, func(t *testing.T) {
				r, begin := transport.serve(t, s)
				r.abandonOneOfTwo(t, begin)
			})
		}
	})
}

func BenchmarkLeaving(b *testing.B) {
	for _, route := range allRoutes {
		for _, transport := range foreverTransports {
			b.Run(route.name+"/"+transport.name, func(b *testing.B) {
				r, begin := transport.serve(b, route.fill(b, numbersScript))
				var slowest time.Duration
				for b.Loop() {
					slowest = max(slowest, r.abandonOneOfTwo(b, begin))
				}
				b.ReportMetric(slowest.Seconds(), "s-to-end")
				b.ReportMetric(loadAverage(), "load")
				if slowest > 2*time.Second {
					b.Errorf("a query went on for %s, at load %.1f", slowest, loadAverage())
				}
			})
		}
	}
}

// A cancel request can arrive before its query has begun, or after it has ended.
func TestLeavingAtAnyMomentHarmsNoOther(t *testing.T) {
	t.Parallel()
	onRoutes(t, allRoutes, func(t *testing.T, route route) {
		r := route.fill(t, numbersScript).serve(t, numbersConfig)
		stop := meanwhile(t, func() { r.wantSum(t, "steady") })
		for i := range 40 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i*i)*20*time.Microsecond)
			r.postSQL(ctx, "greedy", []string{foreverSQL, sumSQL}[i%2])
			cancel()
		}
		stop()
		r.awaitRest(t)
	})
}

// Postgres looks for no cancel request inside some functions, such as strpos on
// long strings. This one stands for them, and waits instead of computing.
const stubbornScript = `;
CREATE FUNCTION stubborn() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
	WHILE NOT pg_try_advisory_xact_lock_shared(1) LOOP
		BEGIN PERFORM pg_sleep(0.1) FROM generate_series(1, 3000) WHERE NOT pg_try_advisory_xact_lock_shared(1);
		EXCEPTION WHEN query_canceled THEN NULL; END;
	END LOOP;
	RETURN 1;
END $$`

func TestQueriesThatWillNotStopCountAgainstTheirKey(t *testing.T) {
	onRoutes(t, []route{directRoute, pooledRoute}, func(t *testing.T, route route) {
		s := route.fill(t, numbersScript+stubbornScript)
		s.connection += ", max_connections: 4"
		r := s.serve(t, "allowed_functions: [stubborn]\n"+numbersConfig+keyEntry("hasty", "staff", "limits: {timeout_s: 1}"))
		lock := must(s.admin.Begin(t.Context()))
		defer func() { _ = lock.Rollback(context.Background()) }() // it fails only if done already
		must(lock.Exec(t.Context(), "SELECT pg_advisory_xact_lock(1)"))

		for round := 0; round < 2 || len(r.working(t)) < 3 && round < 30; round++ {
			var replies []<-chan string
			for range 3 {
				replies = append(replies, r.beginSQL(t.Context(), "hasty", "SELECT stubborn()"))
			}
			for _, reply := range replies {
				greed{name: "stubborn"}.check(t, <-reply, outOfTime)
			}
		}
		if held := r.working(t); len(held) != 3 {
			t.Fatalf("the key has %d queries in the engine, and its share is 3", len(held))
		}
		r.wantSum(t, "steady")
		succeed(t, lock.Rollback(t.Context()))
		eventually(t, "the key to be served again", func() bool { return strings.Contains(r.postSQL(t.Context(), "hasty", sumSQL), sumRows) })
	})
}
