package query

import (
	"context"
	"errors"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
)

// run is the only place where a call's query reaches a backend. Its error may be
// an *engine.Failure, which a caller must get only by way of refusal.
func (c *toolCall) run(ctx context.Context, warehouse *boundWarehouse, query engine.Query) (*result.Table, error) {
	release, err := warehouse.gate.Acquire(ctx, c.caller.Name)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fault.New(fault.Busy, "no connection to the warehouse came free in time; try again")
	} else if err != nil {
		return nil, c.timeout(ctx)
	}
	defer release()
	table, err := warehouse.Backend.Run(ctx, query)
	if err != nil {
		return nil, err
	}
	warehouse.up.Store(true)
	c.record.Rows += table.RowCount
	if table.BytesProcessed != nil {
		c.record.BytesProcessed += *table.BytesProcessed
	}
	return table, nil
}
