package budget

import (
	"fmt"
	"time"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/limits/redislink"
)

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
	a := l.account(billedBytes, key.Name)
	a.mu.Lock()
	defer a.mu.Unlock()
	left := func() int64 { return key.Limit - a.own - a.others }
	if estimate.LowerBound {
		a.sync(link, 0, 0, key.Limit)
		reserved = max(reserved, min(estimate.Cap, left()))
	}
	a.sync(link, reserved, reserved, key.Limit)
	if reserved > left() {
		return engine.Allowance{}, a.refusal(key, estimate.Bytes, max(left(), 0))
	}
	allowance := engine.Allowance{Cap: min(estimate.Cap, left()), Held: reserved, Settle: func(billed int64) {
		a.correct(link, max(billed, 0)-reserved)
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
