// Package budget owns each key's daily allowance of billed bytes. Its ledger
// outlives a change of configuration.
package budget

import (
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/limits/redislink"
)

const day = 24 * time.Hour

// Each replica writes its own total, not an increment. So a write that timed out
// is not counted twice, and the next one makes up for an outage or a restart.
var syncScript = redis.NewScript(`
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

// account is what one key has spent on one day.
type account struct {
	key, replica string
	resets       time.Time

	// mu is held during the round trip to Redis, so that totals arrive in order. Only the same
	// key's billed queries wait for it.
	mu sync.Mutex
	// own is this replica's part, and others the rest as Redis last told it.
	own, others int64
}

// Key is whose budget a query is charged to.
type Key struct {
	Name  string
	Limit int64
	// HidesSizes keeps counts of bytes out of a refusal. That includes what is left
	// of the budget, which tells the size of the key's earlier queries.
	HidesSizes bool
}

// Reserve takes a query's estimated bytes from the budget, or refuses it with a *engine.Failure.
// For an estimate that is only a lower bound it reserves all that the query may be billed.
func (l *Ledger) Reserve(link *redislink.Link, key Key, estimate engine.Estimate) (engine.Allowance, error) {
	// At least one byte is reserved, so that a spent budget also stops a query that reads no table.
	reserved := min(max(estimate.Bytes, 1), key.Limit+1)
	a := l.account(key.Name)
	a.mu.Lock()
	defer a.mu.Unlock()
	left := func() int64 { return key.Limit - a.own - a.others }
	if estimate.LowerBound {
		a.sync(link, 0, key.Limit)
		reserved = max(reserved, min(estimate.Cap, left()))
	}
	a.sync(link, reserved, key.Limit)
	if reserved > left() {
		return engine.Allowance{}, a.refusal(key, estimate.Bytes, max(left(), 0))
	}
	allowance := engine.Allowance{Cap: min(estimate.Cap, left()), Held: reserved, Settle: func(billed int64) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.own += max(billed, 0) - reserved
		a.sync(link, 0, key.Limit)
	}}
	a.own += reserved
	return allowance, nil
}

func (a *account) refusal(key Key, bytes, left int64) *engine.Failure {
	reason := fmt.Sprintf("the query would be billed for %d bytes, and this key has %d left of its %d for the day", bytes, left, key.Limit)
	if key.HidesSizes {
		reason = fmt.Sprintf("the query would be billed for more than this key has left of its %d bytes for the day", key.Limit)
	}
	return &engine.Failure{Code: fault.TooExpensive, Summary: reason +
		"; read fewer columns or partitions, or wait until the budget resets at " + a.resets.Format(time.RFC3339)}
}

// sync writes this replica's total to Redis, plus wanted if that fits the limit, and reads the total of the others.
func (a *account) sync(link *redislink.Link, wanted, limit int64) {
	if reply, ok := link.Run(syncScript, a.key, a.replica, a.own, a.own+wanted, limit); ok {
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
