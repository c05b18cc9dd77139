package query

import (
	"time"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/limits/budget"
	"warehouse-mcp/pkg/internal/sql/schema"
)

const maxLookupsPerCall = 20

// countLookups audits the raw values that a call looks up, and charges them to its key. Call it before any
// query that holds them. Nothing is refunded, since a failure may tell of a value too, but a tool that starts again pays once.
func (c *toolCall) countLookups(values []schema.Value) error {
	if len(values) > maxLookupsPerCall {
		return fault.New(fault.InvalidArgument, "the call looks up %d values, over the limit of %d; split it", len(values), maxLookupsPerCall)
	}
	c.record.Lookups = nil
	for _, value := range values {
		c.record.Lookups = append(c.record.Lookups, c.service.policy.AuditPseudonym(value))
	}
	unpaid := int64(len(values) - c.paidLookups)
	if unpaid <= 0 {
		return nil
	}
	// A key that can get no row keeps its lookups.
	if _, err := c.rowsLeft(); err != nil {
		return err
	}
	limit := c.caller.Limits.LookupsPerDay
	if charge := c.counter(budget.Lookups, limit).Take(unpaid, unpaid); charge.Granted == 0 {
		return fault.New(fault.TooExpensive, "this key has %d left of its %d lookups for the day, and the call needs %d; "+
			"look up fewer values, or wait until the budget resets at %s", charge.Left, limit, unpaid, charge.Resets.Format(time.RFC3339))
	}
	c.paidLookups = len(values)
	return nil
}
