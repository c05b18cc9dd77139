// Package ratelimit owns the rate limits: of each key's requests, and of failed
// logins from each client address. Its limiters outlive a change of configuration.
//
// Both use a sliding window: the count of the current minute, plus that of the
// minute before, weighted by how much of it the last 60 seconds still cover.
// window.go counts in memory, and shared.go does the same in Redis.
package ratelimit

import (
	"math"
	"net/http"
	"net/netip"
	"strconv"
	"time"

	"warehouse-mcp/pkg/internal/limits/redislink"
)

const (
	window = time.Minute

	// FailedLoginsPerMinute is the number of failed logins after which an address gets 429 in place of 401.
	FailedLoginsPerMinute = 20
)

// decision is a limiter's answer to one request.
type decision struct {
	allowed bool
	// remaining is how many more requests would be allowed now.
	remaining int
	// reset is the end of the current window.
	reset time.Time
}

func (d decision) setRetryAfter(header http.Header) {
	if !d.allowed {
		header.Set("Retry-After", strconv.Itoa(int(window.Seconds())))
	}
}

// Keys limits the request rate of each key. The zero value is ready.
type Keys struct{ local windows }

// Allow counts a request by the named key, unless it is past perMinute. It sets
// the X-RateLimit headers of the reply, and Retry-After when it says no.
// While link is up, the requests of all replicas count.
func (k *Keys) Allow(link *redislink.Link, header http.Header, name string, perMinute int) bool {
	d, answered := takeShared(link, name, perMinute)
	switch {
	case !answered:
		d = k.local.take(name, perMinute)
	case d.allowed:
		// It counts here too, so that an outage of Redis does not reset the limit.
		k.local.take(name, math.MaxInt)
	}
	// These are spelled as net/http sends them, which saves it a copy of each.
	header.Set("X-Ratelimit-Limit", strconv.Itoa(perMinute))
	header.Set("X-Ratelimit-Remaining", strconv.Itoa(d.remaining))
	header.Set("X-Ratelimit-Reset", strconv.FormatInt(d.reset.Unix(), 10))
	d.setRetryAfter(header)
	return d.allowed
}

// Logins limits failed logins by client address, on this replica. Ask it only after a credential has
// failed, so that a valid key is never locked out by others at its address. The zero value is ready.
type Logins struct{ local windows }

// AllowFailure counts a failed login, unless the address is past its limit. Then it sets Retry-After.
func (l *Logins) AllowFailure(header http.Header, clientIP string) bool {
	d := l.local.take(network(clientIP), FailedLoginsPerMinute)
	d.setRetryAfter(header)
	return d.allowed
}

// network makes one address of an IPv6 /64, all of which one host can use.
func network(clientIP string) string {
	address, err := netip.ParseAddr(clientIP)
	if err != nil {
		return clientIP
	}
	if unmapped := address.Unmap(); unmapped.Is4() {
		return unmapped.String()
	}
	return netip.PrefixFrom(address, 64).Masked().String()
}
