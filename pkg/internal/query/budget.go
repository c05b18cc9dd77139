package query

import (
	"context"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/limits/budget"
)

func (c *toolCall) counter(unit budget.Unit, limit int64) budget.Counter {
	options := &c.service.options
	return budget.Counter{Ledger: options.Budgets, Link: options.Redis, Unit: unit, Key: c.caller.Name, Limit: limit}
}

// reserveBytes makes an engine.Query's Reserve, which charges an estimate to the caller's daily budget.
func (c *toolCall) reserveBytes(views *roleViews) func(context.Context, engine.Estimate) (engine.Allowance, error) {
	return func(_ context.Context, estimate engine.Estimate) (engine.Allowance, error) {
		// The budget that is left reflects every query so far, on any dataset and connection, so
		// it is withheld if any of them may hide rows. It counts whole mebibytes, which is too
		// coarse to tell a masked value's length.
		key := budget.Key{Name: c.caller.Name, Limit: c.caller.Limits.BytesPerDay, HidesSizes: len(c.access.Connections) > 1}
		for _, view := range views.byDataset {
			key.HidesSizes = key.HidesSizes || view.HidesRows
		}
		return c.service.options.Budgets.Reserve(c.service.options.Redis, key, estimate)
	}
}
