package query

import (
	"context"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/limits/budget"
)

// reserve charges an estimate to the caller's daily budget.
func (s *session) reserve(_ context.Context, estimate engine.Estimate) (engine.Allowance, error) {
	// What is left tells of every query so far, on whichever dataset and connection.
	// It counts whole mebibytes, which is too coarse to tell a masked value's length.
	key := budget.Key{Name: s.caller.Name, Limit: s.caller.Limits.BytesPerDay, HidesSizes: len(s.access.Connections) > 1}
	for _, view := range s.views {
		key.HidesSizes = key.HidesSizes || view.HidesRows
	}
	return s.options.Budgets.Reserve(s.options.Redis, key, estimate)
}
