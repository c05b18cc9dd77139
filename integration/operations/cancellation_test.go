package operations

import (
	"context"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

func TestCancellingACallEndsItsQueryInTheEngine(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEnginesAndPgBouncer), func(t *testing.T, e harness.Engine) {
		s := e.Load(t, fixture.NumbersScript)
		for _, transport := range fixture.ForeverTransports {
			t.Run(transport.Name, func(t *testing.T) {
				r, begin := transport.Serve(t, s)
				fixture.AbandonOneOfTwo(t, r, begin)
			})
		}
	})
}

// A cancel request can arrive before its query has begun, or after it has ended.
func TestCancellingAtAnyMomentHarmsNoOtherCall(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEnginesAndPgBouncer), func(t *testing.T, e harness.Engine) {
		r := fixture.ServeNumbers(t, e)
		stop := harness.InBackground(t, func() { fixture.WantSum(t, r.Gateway, "steady") })
		for i := range 40 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i*i)*20*time.Microsecond)
			r.PostSQL(ctx, "heavy", []string{fixture.ForeverSQL, fixture.SumSQL}[i%2])
			cancel()
		}
		stop()
		r.AwaitIdle(t)
	})
}

// Postgres looks for no cancel request inside some functions, such as strpos on
// long strings. This one stands for them, and waits instead of computing.
const uncancellableScript = `;
CREATE FUNCTION uncancellable() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
	WHILE NOT pg_try_advisory_xact_lock_shared(1) LOOP
		BEGIN PERFORM pg_sleep(0.1) FROM generate_series(1, 3000) WHERE NOT pg_try_advisory_xact_lock_shared(1);
		EXCEPTION WHEN query_canceled THEN NULL; END;
	END LOOP;
	RETURN 1;
END $$`

func TestQueriesThatWillNotStopCountAgainstTheirKey(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.PostgresAndPgBouncer, func(t *testing.T, e harness.Engine) {
		s := e.Load(t, fixture.NumbersScript+uncancellableScript)
		s.Settings += ", max_connections: 4"
		r := s.Serve(t,
			"allowed_functions: [uncancellable]\n"+fixture.NumbersConfig+harness.KeyEntry("impatient", "staff", "limits: {timeout_s: 1}"))
		lock := harness.Must(s.Admin.Begin(t.Context()))
		defer func() { _ = lock.Rollback(context.Background()) }() // it fails only if done already
		harness.Must(lock.Exec(t.Context(), "SELECT pg_advisory_xact_lock(1)"))

		for round := 0; round < 2 || len(r.BusyProcesses(t)) < 3 && round < 30; round++ {
			var replies []<-chan string
			for range 3 {
				replies = append(replies, r.BeginSQL(t.Context(), "impatient", "SELECT uncancellable()"))
			}
			for _, reply := range replies {
				fixture.WantReply(t, "uncancellable", <-reply, fixture.OutOfTime)
			}
		}
		if held := r.BusyProcesses(t); len(held) != 3 {
			t.Fatalf("the key has %d queries in the engine, and its share is 3", len(held))
		}
		fixture.WantSum(t, r.Gateway, "steady")
		harness.NoError(t, lock.Rollback(t.Context()))
		harness.Eventually(t, "the key to be served again", func() bool {
			return strings.Contains(r.PostSQL(t.Context(), "impatient", fixture.SumSQL), fixture.SumRows)
		})
	})
}
