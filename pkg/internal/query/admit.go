package query

import (
	"context"

	"warehouse-mcp/pkg/internal/fault"
)

// admit counts the call against its key's limit on concurrent calls, and starts
// its timeout. Unless it fails, call leave afterwards.
func (c *toolCall) admit(ctx context.Context) (_ context.Context, leave func(), err error) {
	calls, limits := c.service.options.Calls, c.caller.Limits
	if !calls.Enter(c.caller.Name, limits.MaxConcurrent) {
		return nil, nil, fault.New(fault.Busy, "this key already has %d calls under way; wait for one to end", limits.MaxConcurrent)
	}
	ctx, cancel := context.WithTimeout(ctx, limits.Timeout)
	return ctx, func() {
		cancel()
		calls.Leave(c.caller.Name)
	}, nil
}
