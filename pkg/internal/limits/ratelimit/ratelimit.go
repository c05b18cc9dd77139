// Package ratelimit owns the request rates: of each key, and of failed logins
// from each client address. Its limiters outlive a change of configuration.
package ratelimit

import (
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/go-chi/httprate"

	"warehouse-mcp/pkg/internal/limits/redislink"
)

const (
	window = time.Minute
	// forgetAfter is how long a request can weigh on a sliding window.
	forgetAfter = 2 * window

	// FailedLoginsPerMinute is the number of failures from one address that are
	// answered as such.
	FailedLoginsPerMinute = 20
)

// local counts in memory. httprate reads the clock before it takes its own lock,
// and a request that is overtaken at the end of a window then erases all counts.
type local struct {
	mu      sync.Mutex
	limiter *httprate.RateLimiter
}

func newLocal(options ...httprate.Option) *local {
	return &local{limiter: httprate.NewRateLimiter(0, window, options...)}
}

func (l *local) allow(w http.ResponseWriter, r *http.Request, key string, perMinute int) bool {
	// The limit goes with each request, so a changed one keeps the count so far.
	r = r.WithContext(httprate.WithRequestLimit(r.Context(), perMinute))
	l.mu.Lock()
	defer l.mu.Unlock()
	return !l.limiter.OnLimit(w, r, key)
}

// Keys limits the rate of each key. Each has a limiter of its own, and so waits
// for no other.
type Keys struct {
	mu sync.Mutex
	// A limiter that stays in idle for a whole turn is dropped.
	active, idle map[string]*local
	turned       time.Time
}

// NewKeys returns a limiter with nothing counted.
func NewKeys() *Keys { return &Keys{active: map[string]*local{}, turned: time.Now()} }

// Allow counts a request by the named key, unless it is past perMinute. It sets
// the X-RateLimit headers, and Retry-After when it says no, but writes no reply.
// While link is up, the requests of all replicas count.
func (k *Keys) Allow(link *redislink.Link, w http.ResponseWriter, r *http.Request, name string, perMinute int) bool {
	allowed, answered := askRedis(link, w.Header(), name, perMinute)
	if !answered {
		return k.limiter(name).allow(w, r, name, perMinute)
	}
	if allowed {
		// It counts here too, so that an outage does not start from nothing.
		k.limiter(name).allow(unsent{}, r, name, math.MaxInt32)
	}
	return allowed
}

// unsent drops the headers that httprate sets.
type unsent struct{ http.ResponseWriter }

func (unsent) Header() http.Header { return http.Header{} }

func (k *Keys) limiter(name string) *local {
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Since(k.turned) >= forgetAfter {
		k.active, k.idle, k.turned = map[string]*local{}, k.active, time.Now()
	}
	if limiter := k.active[name]; limiter != nil {
		return limiter
	}
	limiter := k.idle[name]
	if limiter == nil {
		limiter = newLocal()
	}
	k.active[name] = limiter
	return limiter
}

// Logins limits failed logins by client address. Ask it only after a credential
// has failed, so that a valid key is never locked out by its neighbours.
type Logins struct{ limiter *local }

// NewLogins returns a limiter that counts in memory.
func NewLogins() *Logins {
	headers := httprate.WithResponseHeaders(httprate.ResponseHeaders{RetryAfter: "Retry-After"})
	return &Logins{limiter: newLocal(headers)}
}

// AllowFailure counts a failure, unless the address has had its share. Then it
// sets Retry-After, but writes no reply. An IPv6 /64 is one address.
func (l *Logins) AllowFailure(w http.ResponseWriter, r *http.Request, clientIP string) bool {
	return l.limiter.allow(w, r, httprate.CanonicalizeIP(clientIP), FailedLoginsPerMinute)
}
