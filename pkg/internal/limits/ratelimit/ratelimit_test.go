package ratelimit

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func request() *http.Request { return httptest.NewRequest(http.MethodPost, "/mcp", nil) }

func allowed(keys *Keys, name string, perMinute, tries int) (count int) {
	for range tries {
		if keys.Allow(nil, httptest.NewRecorder(), request(), name, perMinute) {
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

// overtaken runs pause between httprate's reading of the clock and its lock.
type overtaken struct {
	http.ResponseWriter
	pause func()
}

func (o overtaken) Header() http.Header {
	o.pause()
	return http.Header{}
}

func TestOvertakingAtTheEndOfAWindowKeepsTheCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys := NewKeys()
		allowed(keys, "a", 100, 90)
		other := make(chan int, 1)
		keys.limiter("a").allow(overtaken{pause: sync.OnceFunc(func() {
			time.Sleep(window)
			go func() { other <- allowed(keys, "a", 100, 1) }()
			for i := 0; i < 10_000 && len(other) == 0; i++ {
				runtime.Gosched()
			}
		})}, request(), "a", 100)
		if got := <-other + allowed(keys, "a", 100, 100); got != 9 {
			t.Errorf("%d more were allowed after 91 of 100", got)
		}
	})
}
