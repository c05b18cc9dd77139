package ratelimit

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func allowed(keys *Keys, name string, perMinute, tries int) (count int) {
	for range tries {
		if keys.Allow(nil, http.Header{}, name, perMinute) {
			count++
		}
	}
	return count
}

func TestEachKeyHasItsOwnLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys := new(Keys)
		expect := func(what, name string, perMinute, want int) {
			t.Helper()
			if got := allowed(keys, name, perMinute, 50); got != want {
				t.Errorf("%s: %d allowed, want %d", what, got, want)
			}
		}
		keys.local.sweep(time.Now())
		time.Sleep(window - time.Second)
		expect("a small limit", "a", 3, 3)
		expect("another key", "b", 10, 10)
		expect("a raised limit keeps the count", "a", 5, 2)
		time.Sleep(2 * time.Second)
		expect("a sweep keeps the count", "a", 5, 0)
		time.Sleep(forgetAfter)
		expect("after a rest", "a", 5, 5)
		if _, held := keys.local.byName["b"]; held {
			t.Error("an unused key is still held")
		}
	})
}

func TestFailedLoginsCountByNetwork(t *testing.T) {
	logins := new(Logins)
	for i := range FailedLoginsPerMinute + 1 {
		got := logins.AllowFailure(http.Header{}, fmt.Sprintf("2001:db8::%x", i+1))
		if got != (i < FailedLoginsPerMinute) {
			t.Errorf("failure %d: allowed is %v", i+1, got)
		}
	}
	if !logins.AllowFailure(http.Header{}, "2001:db8:1::1") {
		t.Error("another network is limited")
	}
}

func TestConcurrentRequestsAtTheEndOfAWindowKeepTheCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys := new(Keys)
		allowed(keys, "a", 100, 91)
		time.Sleep(window)
		if got := allowedAtOnce(nil, 100, 100, keys); got != 9 {
			t.Errorf("%d more were allowed after 91 of 100", got)
		}
	})
}

func TestTheLocalWindowSlides(t *testing.T) {
	for age, want := range map[time.Duration]int{0: 0, window: 0, window * 5 / 4: 1, window * 3 / 2: 2, 2 * window: 4, time.Hour: 4} {
		synctest.Test(t, func(t *testing.T) {
			keys := new(Keys)
			allowed(keys, "a", 4, 8)
			time.Sleep(age)
			if got := allowed(keys, "a", 4, 8); got != want {
				t.Errorf("%s after a full window began: %d allowed, want %d", age, got, want)
			}
		})
	}
}

func TestHeaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys, reset := new(Keys), fmt.Sprint(time.Now().Add(window).Unix())
		for i, c := range []struct {
			limit                 int
			remaining, retryAfter string
		}{{2, "1", ""}, {2, "0", ""}, {2, "0", "60"}, {1, "0", "60"}, {5, "2", ""}} {
			header := http.Header{}
			keys.Allow(nil, header, "a", c.limit)
			if header.Get("X-RateLimit-Limit") != fmt.Sprint(c.limit) || header.Get("X-RateLimit-Remaining") != c.remaining ||
				header.Get("X-RateLimit-Reset") != reset || header.Get("Retry-After") != c.retryAfter {
				t.Errorf("request %d: got %v", i+1, header)
			}
			time.Sleep(time.Second)
		}
	})
}

func TestWhichAddressesCountAsOne(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"192.0.2.1", "::ffff:192.0.2.1", true},
		{"192.0.2.1", "192.0.2.2", false},
		{"::ffff:192.0.2.1", "::ffff:192.0.2.2", false},
		{"2001:db8::1", "2001:db8::ffff:0:0:1", true},
		{"2001:db8::1", "2001:db8:0:1::1", false},
		{"", "192.0.2.1", false},
	} {
		if got := network(c.a) == network(c.b); got != c.same {
			t.Errorf("%q and %q: same is %v", c.a, c.b, got)
		}
	}
}
