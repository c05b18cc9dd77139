package query

import (
	"context"
	"errors"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/limits/admission"
)

// run is the only place where a call's query reaches a backend. Its error may be
// an *engine.Failure, which a caller must get only by way of refusal.
func (c *toolCall) run(ctx context.Context, warehouse *boundWarehouse, query engine.Query) (table *result.Table, err error) {
	// A call that waits for a locked table holds no connection meanwhile.
	err = engine.RetryWhileLocked(ctx, func() (err error) {
		table, err = c.runOnce(ctx, warehouse, query)
		return err
	})
	return table, err
}

func (c *toolCall) runOnce(ctx context.Context, warehouse *boundWarehouse, query engine.Query) (table *result.Table, err error) {
	ctx, spans := c.span.StartQuery(ctx, warehouse.name, warehouse.System)
	defer func() { spans.End(failureCode(err)) }()
	release, err := warehouse.gate.Acquire(ctx, c.caller.Name)
	switch {
	case errors.Is(err, admission.ErrStuck):
		return nil, fault.New(fault.Busy, "%s", err)
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fault.New(fault.Busy, "no connection to the warehouse came free in time; try again")
	case err != nil:
		return nil, c.timeout(ctx)
	}
	defer release()
	spans.Admitted()
	table, err = warehouse.Backend.Run(ctx, query)
	if err != nil {
		return nil, err
	}
	c.service.noteAnswer(warehouse)
	if table.BytesProcessed != nil {
		c.record.BytesProcessed += *table.BytesProcessed
	}
	return table, nil
}

// failureCode gives the kind of an error of run, without its words. It is empty for nil.
func failureCode(err error) fault.Code {
	if err == nil {
		return ""
	} else if failure, ok := errors.AsType[*engine.Failure](err); ok {
		return failure.Code
	}
	return fault.From(err).Code
}
