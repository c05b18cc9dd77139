// Package budget owns each key's daily allowance of scanned bytes. Its ledger
// outlives a change of configuration.
package budget

import (
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"warehouse-mcp/pkg/internal/backend"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/redislink"
)

const day = 24 * time.Hour

// Each replica writes its own total, not an increment. So a write that timed out
// is not counted twice, and the next one makes up for an outage or a restart.
var shareScript = redis.NewScript(`
local replica, spent, spentIfGranted, limit = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local others, totals = 0, redis.call('HGETALL', KEYS[1])
for i = 1, #totals, 2 do
  if totals[i] ~= replica then others = others + totals[i + 1] end
end
if others + spentIfGranted <= tonumber(limit) then spent = spentIfGranted end
redis.call('HSET', KEYS[1], replica, spent)
redis.call('EXPIRE', KEYS[1], 2 * 86400)
return {others}`)

// Ledger holds what each key has spent today, in UTC. The zero value is ready.
type Ledger struct {
	mu       sync.Mutex
	today    time.Time
	replica  string
	accounts map[string]*account
}

// account is one key's day.
type account struct {
	key, replica string
	resets       time.Time

	// mu is held across Redis, so that totals arrive in order. Only the same
	// key's billed queries wait for it.
	mu sync.Mutex
	// own is this replica's part, and others the rest as Redis last told it.
	own, others int64
}

// Reserve takes a query's estimate from the named key's limit, or refuses it
// with a *backend.Failure. Settle replaces the estimate with what was used.
func (l *Ledger) Reserve(link *redislink.Link, name string, limit, estimate int64) (settle func(used int64), err error) {
	// A spent budget also stops a query whose size the warehouse cannot foresee.
	held := min(max(estimate, 1), limit+1)
	a := l.account(name)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.share(link, held, limit)
	if left := limit - a.own - a.others; held > left {
		return nil, &backend.Failure{Code: fault.TooExpensive, Summary: fmt.Sprintf(
			"the query would scan %d bytes, and this key has %d left of its %d for the day; read fewer columns or partitions, or wait until the budget resets at %s",
			estimate, max(left, 0), limit, a.resets.Format(time.RFC3339))}
	}
	a.own += held
	return func(used int64) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.own += max(used, 0) - held
		a.share(link, 0, limit)
	}, nil
}

// share publishes this replica's total, with wanted if that fits, and learns the others'.
func (a *account) share(link *redislink.Link, wanted, limit int64) {
	if reply, ok := link.Run(shareScript, a.key, a.replica, a.own, a.own+wanted, limit); ok {
		a.others = reply[0]
	}
}

func (l *Ledger) account(name string) *account {
	l.mu.Lock()
	defer l.mu.Unlock()
	if today := time.Now().UTC().Truncate(day); today.After(l.today) {
		l.today, l.replica, l.accounts = today, rand.Text(), map[string]*account{}
	}
	a := l.accounts[name]
	if a == nil {
		a = &account{key: "bytes:" + l.today.Format(time.DateOnly) + ":" + name, replica: l.replica, resets: l.today.Add(day)}
		l.accounts[name] = a
	}
	return a
}
