package budget

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/limits/redislink"
)

func take(t *testing.T, c Counter, least, most, wantGranted, wantLeft int64) Charge {
	t.Helper()
	charge := c.Take(least, most)
	if charge.Granted != wantGranted || charge.Left != wantLeft {
		t.Errorf("%d to %d %s: got %d with %d left, want %d with %d", least, most, c.Unit, charge.Granted, charge.Left, wantGranted, wantLeft)
	}
	return charge
}

func TestCountersOverADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Ledger
		rows := Counter{Ledger: &l, Unit: Rows, Key: "a", Limit: 10}
		take(t, rows, 0, 0, 0, 10)
		first := take(t, rows, 1, 7, 7, 3)
		take(t, rows, 4, 4, 0, 3)
		overnight := take(t, rows, 1, 4, 3, 0)
		take(t, rows, 1, 1, 0, 0)
		take(t, Counter{Ledger: &l, Unit: Lookups, Key: "a", Limit: 10}, 1, 1, 1, 9)
		take(t, Counter{Ledger: &l, Unit: Rows, Key: "b", Limit: 10}, 1, 1, 1, 9)
		first.Refund()
		take(t, rows, 0, 0, 0, 7)
		take(t, Counter{Ledger: &l, Unit: Rows, Key: "a", Limit: 2}, 0, 5, 0, 0)

		time.Sleep(time.Until(first.Resets))
		take(t, rows, 1, 11, 10, 0)
		overnight.Refund()
		take(t, rows, 1, 1, 0, 0)
	})
}

func TestReplicasShareACounter(t *testing.T) {
	link, err := redislink.Open(testenv.Redis(t).URL, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer link.Close()
	replica := func() Counter { return Counter{Ledger: &Ledger{}, Link: link, Unit: Rows, Key: "a", Limit: 100} }
	replicas := []Counter{replica(), replica()}
	refunded := take(t, replicas[0], 5, 5, 5, 95)
	take(t, replicas[1], 96, 96, 0, 95)
	var granted atomic.Int64
	var calls sync.WaitGroup
	for i := range 30 {
		calls.Go(func() { granted.Add(replicas[i%2].Take(1, 7).Granted) })
	}
	calls.Wait()
	if granted.Load() != 95 {
		t.Errorf("%d were granted, want 95", granted.Load())
	}
	take(t, replica(), 0, 0, 0, 0)
	refunded.Refund()
	take(t, replicas[1], 1, 2, 2, 3)

	// Without Redis a replica goes on from what it last heard.
	replicas[1].Link = nil
	take(t, replicas[1], 1, 9, 3, 0)
}
