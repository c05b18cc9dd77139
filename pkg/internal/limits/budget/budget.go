// Package budget owns each key's daily allowances of billed bytes, rows and lookups.
// Its ledger outlives a change of configuration.
package budget

import (
	"crypto/rand"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"warehouse-mcp/pkg/internal/limits/redislink"
)

const day = 24 * time.Hour

// Each replica writes its own total, not an increment. So a write that timed out
// is not counted twice, and the next one makes up for an outage or a restart.
var syncScript = redis.NewScript(`
local replica, spent, least, most, limit = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4]), ARGV[5]
local others, totals = 0, redis.call('HGETALL', KEYS[1])
for i = 1, #totals, 2 do
  if totals[i] ~= replica then others = others + totals[i + 1] end
end
local granted = math.min(most, limit - others - spent)
if granted >= least then spent = string.format('%.0f', spent + granted) end
redis.call('HSET', KEYS[1], replica, spent)
redis.call('EXPIRE', KEYS[1], 2 * 86400)
return {others}`)

// Unit is what a budget counts. It starts the budget's key in Redis.
type Unit string

// The units.
const (
	billedBytes Unit = "bytes"
	Rows        Unit = "rows"
	Lookups     Unit = "lookups"
)

// Ledger holds what each key has spent today, in UTC. The zero value is ready.
type Ledger struct {
	mu       sync.Mutex
	today    time.Time
	replica  string
	accounts map[string]*account
}

// account is what one key has spent of one unit on one day.
type account struct {
	key, replica string
	resets       time.Time

	// mu is held during the round trip to Redis, so that totals arrive in order. Only the same
	// key's calls wait for it.
	mu sync.Mutex
	// own is this replica's part, and others the rest as Redis last told it.
	own, others int64
}

// sync writes this replica's total to Redis, and reads the total of the others.
// If least fits the limit, the total that it writes includes as much of most as does.
func (a *account) sync(link *redislink.Link, least, most, limit int64) {
	if reply, ok := link.Run(syncScript, a.key, a.replica, a.own, least, most, limit); ok {
		a.others = reply[0]
	}
}

// correct changes what an earlier charge took.
func (a *account) correct(link *redislink.Link, change int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.own += change
	a.sync(link, 0, 0, 0)
}

func (l *Ledger) account(unit Unit, name string) *account {
	l.mu.Lock()
	defer l.mu.Unlock()
	if today := time.Now().UTC().Truncate(day); today.After(l.today) {
		l.today, l.replica, l.accounts = today, rand.Text(), map[string]*account{}
	}
	key := string(unit) + ":" + l.today.Format(time.DateOnly) + ":" + name
	a := l.accounts[key]
	if a == nil {
		a = &account{key: key, replica: l.replica, resets: l.today.Add(day)}
		l.accounts[key] = a
	}
	return a
}
