package query

import (
	"context"

	"warehouse-mcp/pkg/internal/engine/result"
)

// tool is the work of one kind of call. It turns its request into statements,
// hands each to execute, and makes its reply of the results.
type tool[R any] func(ctx context.Context, c *toolCall, execute executor) (R, error)

// executor takes a statement to the warehouse. Only serve makes one.
type executor func(ctx context.Context, stmt *statement) (*result.Table, error)

// serve takes a call through its steps. Each step has a file of its name.
func serve[R any](ctx context.Context, s *Service, call Call, answer tool[R]) (reply R, err error) {
	c := s.newToolCall(call)
	// 1. Admit: within the key's limit on concurrent calls, and under its timeout.
	ctx, slot, leave, err := c.admit(ctx)
	if err != nil {
		return reply, c.audit(err)
	}
	execute := func(ctx context.Context, stmt *statement) (*result.Table, error) {
		for {
			// 2. Guard: one SELECT, over the role's datasets, within the allow-lists.
			// 3. Rewrite: each dataset becomes the role's view, with its row filter and masks.
			// A statement whose shape is in the cache has passed both before.
			compiled, err := c.compile(ctx, stmt)
			if err != nil {
				return nil, err
			}
			defer compiled.release()
			// 4. Bind: the key's values and limits join the SQL, which holds none of them.
			query, err := c.bind(ctx, stmt, compiled)
			if err != nil {
				return nil, err
			}
			// 5. Run: on the key's share of the connection pool, and of the memory for results.
			c.recordColumns(compiled.columns)
			table, err := c.runInSlot(ctx, slot, stmt.views.warehouse, query)
			if compiled.needsBarriersAfter(err) {
				compiled.release()
				stmt.keepAllBarriers = true
				continue
			} else if err != nil {
				return nil, c.refusal(ctx, stmt, compiled.datasets, err)
			}
			// 6. Redact: the rows were redacted as they were encoded. Here, so is the count of bytes.
			return redact(table, compiled), nil
		}
	}
	c.executeCheck = execute
	answered, err := runTool(ctx, c, answer, c.countingRows(execute))
	leave()
	// 7. Audit: no reply leaves without its line.
	if err := c.audit(err); err != nil {
		return reply, err
	}
	return answered, nil
}
