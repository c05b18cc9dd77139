// Package ratelimit owns the request rates: of each key, and of failed logins
// from each client address. Its limiters outlive a change of configuration.
package ratelimit

import (
	"net/http"
	"sync"
	"time"

	"github.com/go-chi/httprate"
)

const (
	window = time.Minute
	// forgetAfter is how long a request can weigh on a sliding window.
	forgetAfter = 2 * window

	// FailedLoginsPerMinute is the number of failures from one address that are
	// answered as such.
	FailedLoginsPerMinute = 20
)

// Keys limits the rate of each key. httprate holds a mutex across the calls to
// its counter, so each key has a limiter of its own and waits for no other.
type Keys struct {
	options []httprate.Option

	mu sync.Mutex
	// A limiter that stays in idle for a whole turn is dropped.
	active, idle map[string]*httprate.RateLimiter
	turned       time.Time
}

// NewKeys returns a limiter that counts in memory, unless the options, which
// apply to every key, name another counter.
func NewKeys(options ...httprate.Option) *Keys {
	return &Keys{options: options, active: map[string]*httprate.RateLimiter{}, turned: time.Now()}
}

// Allow counts a request by the named key, unless it is past perMinute. It sets
// the X-RateLimit headers, and Retry-After when it says no, but writes no reply.
func (k *Keys) Allow(w http.ResponseWriter, r *http.Request, name string, perMinute int) bool {
	// The limit goes with each request, so a changed one keeps the count so far.
	r = r.WithContext(httprate.WithRequestLimit(r.Context(), perMinute))
	return !k.limiter(name).OnLimit(w, r, name)
}

func (k *Keys) limiter(name string) *httprate.RateLimiter {
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Since(k.turned) >= forgetAfter {
		k.active, k.idle, k.turned = map[string]*httprate.RateLimiter{}, k.active, time.Now()
	}
	if limiter := k.active[name]; limiter != nil {
		return limiter
	}
	limiter := k.idle[name]
	if limiter == nil {
		limiter = httprate.NewRateLimiter(0, window, k.options...)
	}
	k.active[name] = limiter
	return limiter
}

// Logins limits failed logins by client address. Ask it only after a credential
// has failed, so that a valid key is never locked out by its neighbours.
type Logins struct {
	limiter *httprate.RateLimiter
}

// NewLogins returns a limiter that counts in memory.
func NewLogins() *Logins {
	headers := httprate.WithResponseHeaders(httprate.ResponseHeaders{RetryAfter: "Retry-After"})
	return &Logins{limiter: httprate.NewRateLimiter(FailedLoginsPerMinute, window, headers)}
}

// AllowFailure counts a failure, unless the address has had its share. Then it
// sets Retry-After, but writes no reply. An IPv6 /64 is one address.
func (l *Logins) AllowFailure(w http.ResponseWriter, r *http.Request, clientIP string) bool {
	return !l.limiter.OnLimit(w, r, httprate.CanonicalizeIP(clientIP))
}
