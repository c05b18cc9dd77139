package budget

import (
	"errors"
	"log/slog"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/limits/redislink"
)

// terabyte makes the sums longer than the 14 digits that Lua prints.
const terabyte = 1_000_000_000_001

func reserve(l *Ledger, link *redislink.Link, name string, limit, bytes int64) (engine.Allowance, error) {
	return l.Reserve(link, Key{Name: name, Limit: limit}, engine.Estimate{Bytes: bytes, Cap: math.MaxInt64})
}

func grant(t *testing.T, l *Ledger, link *redislink.Link, limit, estimate int64) func(int64) {
	t.Helper()
	allowance, err := reserve(l, link, "a", limit, estimate)
	if err != nil {
		t.Fatal(err)
	}
	return allowance.Settle
}

func refuse(t *testing.T, l *Ledger, link *redislink.Link, limit, estimate int64, want string) {
	t.Helper()
	_, err := reserve(l, link, "a", limit, estimate)
	failure, ok := errors.AsType[*engine.Failure](err)
	if !ok || failure.Code != fault.TooExpensive || !strings.Contains(failure.Summary, want) {
		t.Errorf("%d bytes: got %v, want %s", estimate, err, want)
	}
}

func TestADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Ledger
		time.Sleep(23 * time.Hour)
		settle := grant(t, &l, nil, 100, 70)
		refuse(t, &l, nil, 100, 31, "30 left of its 100")
		refuse(t, &l, nil, 100, math.MaxInt64, "resets at 2000-01-02T00:00:00Z")
		settle(20)
		overnight := grant(t, &l, nil, 100, 80)
		refuse(t, &l, nil, 100, 0, " 0 left")
		if _, err := reserve(&l, nil, "b", 100, 100); err != nil {
			t.Errorf("another key: %v", err)
		}
		time.Sleep(time.Hour)
		grant(t, &l, nil, 100, 100)(150)
		overnight(0)
		refuse(t, &l, nil, 100, 1, " 0 left")
	})
}

func TestNoQueryMayBeBilledMoreThanIsLeft(t *testing.T) {
	var l Ledger
	for _, step := range []struct {
		estimate          engine.Estimate
		wantCap, wantHeld int64
	}{
		{engine.Estimate{Bytes: 10, Cap: 60}, 60, 10},
		{engine.Estimate{Bytes: 10, Cap: 60, LowerBound: true}, 60, 60},
		{engine.Estimate{Bytes: 10, Cap: 60}, 30, 10},
		{engine.Estimate{Bytes: 10, Cap: 60, LowerBound: true}, 20, 20},
	} {
		got, err := l.Reserve(nil, Key{Name: "a", Limit: 100}, step.estimate)
		if err != nil || got.Cap != step.wantCap || got.Held != step.wantHeld {
			t.Errorf("%+v: got %+v, %v", step, got, err)
		}
	}
	refuse(t, &l, nil, 100, 1, " 0 left")
}

func TestARefusalCanHideSizes(t *testing.T) {
	refusals := map[string]bool{}
	for _, spent := range []int64{60, 70} {
		var l Ledger
		grant(t, &l, nil, 100, spent)
		_, err := l.Reserve(nil, Key{Name: "a", Limit: 100, HidesSizes: true}, engine.Estimate{Bytes: spent, Cap: 100})
		reason, _, _ := strings.Cut(err.Error(), ";")
		refusals[reason] = true
	}
	if len(refusals) != 1 {
		t.Errorf("got %v", refusals)
	}
}

func TestReplicasShareABudget(t *testing.T) {
	server := testenv.Redis(t)
	link, err := redislink.Open(server.URL, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer link.Close()
	const limit = 1050 * terabyte
	var replicas [3]Ledger
	var granted atomic.Int64
	var calls sync.WaitGroup
	for i := range 30 {
		calls.Go(func() {
			if allowance, err := reserve(&replicas[i%2], link, "a", limit, 100*terabyte); err == nil {
				granted.Add(1)
				allowance.Settle(100 * terabyte)
			}
		})
	}
	calls.Wait()
	if granted.Load() != 10 {
		t.Errorf("%d were granted, want 10", granted.Load())
	}
	grant(t, &replicas[2], link, limit, 50*terabyte)(20 * terabyte)
	refuse(t, &replicas[0], link, limit, limit, " 30000000000030 left")

	// Without Redis a replica goes on from what it last heard.
	grant(t, &replicas[0], nil, limit, 20*terabyte)(20 * terabyte)
	refuse(t, &replicas[0], nil, limit, limit, " 10000000000010 left")

	if err := server.Do("FLUSHALL"); err != nil {
		t.Fatal(err)
	}
	for i := range replicas {
		refuse(t, &replicas[i], link, limit, limit+1, "left")
	}
	refuse(t, &Ledger{}, link, limit, limit, " 10000000000010 left")
}
