package budget

import (
	"time"

	"warehouse-mcp/pkg/internal/limits/redislink"
)

// Counter is one key's budget of things whose number is known when they are charged.
type Counter struct {
	Ledger *Ledger
	// Link is nil where budgets are not shared.
	Link  *redislink.Link
	Unit  Unit
	Key   string
	Limit int64
}

// Charge is what a Counter granted.
type Charge struct {
	Granted int64
	// Left is what remains after it, until Resets.
	Left   int64
	Resets time.Time

	account *account
	link    *redislink.Link
}

// Take grants as much of most as is left, or nothing if that is less than least.
// It is one step for all replicas, so concurrent calls cannot together pass the limit.
func (c Counter) Take(least, most int64) Charge {
	a := c.Ledger.account(c.Unit, c.Key)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sync(c.Link, least, most, c.Limit)
	left := max(c.Limit-a.own-a.others, 0)
	granted := min(most, left)
	if granted < least {
		granted = 0
	}
	a.own += granted
	return Charge{Granted: granted, Left: left - granted, Resets: a.resets, account: a, link: c.Link}
}

// Refund gives the charge back to the day on which it was made. Call it at most once.
func (c Charge) Refund() {
	if c.Granted > 0 {
		c.account.correct(c.link, -c.Granted)
	}
}
