package query

import (
	"context"
	"math"
	"sync"
	"time"

	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// The audit log's names for an export. One that has several batches writes a line before the first, and its row count at the end.
const (
	ExportTool      = "export"
	ExportStartTool = "export_start"
)

// Export is RunSQL without the caps on rows, size and cells. It is for the operator's commands, and no tool calls it.
//
// It gives write all batches of rows but the last, which is the reply. If it fails, what was written is incomplete.
// The key's timeout bounds each wait for a batch, and its budget of rows holds.
func (s *Service) Export(ctx context.Context, call Call, sql, connection string, write func(*result.Table) error) (*Table, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	e := &export{write: write, stop: stop, done: ctx.Done()}
	e.timer = time.AfterFunc(call.Caller.Limits.Timeout, func() { stop(context.DeadlineExceeded) })
	defer e.timer.Stop()
	call.hasOwnTimeout = true
	reply, err := serve(ctx, s, call.ForSQL(sql, connection), func(ctx context.Context, c *toolCall, execute executor) (*Table, error) {
		stmt, err := c.callerStatement(ctx, sql, connection)
		if err != nil {
			return nil, err
		}
		stmt.caps.MaxRows, stmt.caps.MaxChars, stmt.caps.MaxCellChars = dialect.NoLimit-1, math.MaxInt/8, math.MaxInt/8
		stmt.caps.Send = func(batch *result.Table) bool { return e.send(c, batch) }
		last, err := execute(ctx, stmt)
		if err = e.end(c, last, err); err != nil {
			return nil, err
		}
		return c.tableReply(stmt, last, ""), nil
	})
	if e.writeErr != nil {
		return nil, e.writeErr
	}
	return reply, err
}

// export is the state of one stream.
type export struct {
	write func(*result.Table) error
	timer *time.Timer
	stop  context.CancelCauseFunc
	done  <-chan struct{}

	// mu is for a backend that calls send on a goroutine of its own, even after a cancelled Run has returned.
	mu sync.Mutex
	// refusal says why the gateway stopped the stream, and writeErr why its reader did.
	refusal, writeErr error
}

// errRestarted is for any layer that tries a query again, which it may do unseen only until rows have left.
var errRestarted = fault.New(fault.Unavailable, "the query had to start over, as it does when its table or file changes; try again")

// send implements result.Caps.Send.
func (e *export) send(c *toolCall, batch *result.Table) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	select {
	case <-e.done:
		return false
	default:
	}
	e.timer.Stop() // a slow reader is not the warehouse's fault
	if e.refusal = c.admitBatch(batch); e.refusal == nil {
		written := make(chan error, 1)
		go func() { written <- e.write(batch) }()
		select {
		case e.writeErr = <-written:
		case <-e.done:
			return false
		}
		if batch.CutByRows {
			e.refusal = c.rowsSpent(c.rowBudget().Take(0, 0))
		}
	}
	if e.refusal != nil || e.writeErr != nil {
		e.stop(context.Canceled)
		return false
	}
	e.timer.Reset(c.caller.Limits.Timeout)
	return true
}

// admitBatch records and charges rows that are about to leave. The budget may cut them.
func (c *toolCall) admitBatch(batch *result.Table) error {
	if batch.RowsBefore != c.sentRows {
		return errRestarted
	}
	if c.sentRows == 0 {
		start := c.record
		start.Tool, start.Elapsed = ExportStartTool, time.Since(start.Time)
		if !c.writeAuditLine(start) {
			return errUnrecorded()
		}
	}
	if err := c.chargeRows(batch, false); err != nil {
		return err
	}
	c.sentRows += batch.RowCount
	c.rows.charges, c.record.Rows = nil, c.sentRows // these are never refunded
	return nil
}

// end gives the outcome of a run that ended in last or err.
func (e *export) end(c *toolCall, last *result.Table, err error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.refusal != nil:
		return e.refusal
	case e.writeErr != nil:
		return fault.New(fault.Unavailable, "the rows could not be written")
	case err != nil:
		return err
	case last.RowsBefore != c.sentRows:
		return errRestarted
	case last.CutByRows:
		return fault.New(fault.TooExpensive, "the result has more rows than this key has left of its %d for the day", c.caller.Limits.RowsPerDay)
	case last.CutBySize:
		return fault.New(fault.Timeout, "the export was cancelled before its last row")
	case last.CutCells > 0:
		return fault.New(fault.TooExpensive, "a value is nested too deeply to be written whole; select it as text")
	}
	return nil
}
