package ratelimit

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-chi/httprate"
)

func request() *http.Request { return httptest.NewRequest(http.MethodPost, "/mcp", nil) }

func allowed(keys *Keys, name string, perMinute, tries int) (count int) {
	for range tries {
		if keys.Allow(httptest.NewRecorder(), request(), name, perMinute) {
			count++
		}
	}
	return count
}

func TestEachKeyHasItsOwnLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys := NewKeys()
		expect := func(what, name string, perMinute, want int) {
			t.Helper()
			if got := allowed(keys, name, perMinute, 50); got != want {
				t.Errorf("%s: %d allowed, want %d", what, got, want)
			}
		}
		time.Sleep(forgetAfter - time.Second)
		expect("a small limit", "a", 3, 3)
		expect("another key", "b", 10, 10)
		expect("a raised limit keeps the count", "a", 5, 2)
		time.Sleep(2 * time.Second)
		expect("a turn keeps the count", "a", 5, 0)
		time.Sleep(forgetAfter)
		expect("after a rest", "a", 5, 5)
		if keys.active["b"] != nil || keys.idle["b"] != nil {
			t.Error("an unused key is still held")
		}
	})
}

// stalledCounter hangs on the key "slow", as a remote counter might.
type stalledCounter struct {
	httprate.LimitCounter
	entered, release chan struct{}
}

func (c stalledCounter) Config(int, time.Duration) {}

func (c stalledCounter) Get(key string, current, previous time.Time) (int, int, error) {
	if key == "slow" {
		close(c.entered)
		<-c.release
	}
	return c.LimitCounter.Get(key, current, previous)
}

func TestSlowCounterHoldsUpOnlyItsKey(t *testing.T) {
	counter := stalledCounter{httprate.NewLocalLimitCounter(window), make(chan struct{}), make(chan struct{})}
	defer close(counter.release)
	keys := NewKeys(httprate.WithLimitCounter(counter))
	go allowed(keys, "slow", 1, 1)
	<-counter.entered
	done := make(chan int, 1)
	go func() { done <- allowed(keys, "quick", 1, 1) }()
	select {
	case <-done:
	case <-time.After(30 * time.Second):
		t.Fatal("one key waits for another's counter")
	}
}

func TestFailedLoginsCountByNetwork(t *testing.T) {
	logins := NewLogins()
	for i := range FailedLoginsPerMinute + 1 {
		got := logins.AllowFailure(httptest.NewRecorder(), request(), fmt.Sprintf("2001:db8::%x", i+1))
		if got != (i < FailedLoginsPerMinute) {
			t.Errorf("failure %d: allowed is %v", i+1, got)
		}
	}
	if !logins.AllowFailure(httptest.NewRecorder(), request(), "2001:db8:1::1") {
		t.Error("another network is braked")
	}
}
