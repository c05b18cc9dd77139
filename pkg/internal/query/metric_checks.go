package query

import (
	"context"
	"math"

	"warehouse-mcp/pkg/internal/query/semantic"
)

// checkData asks the warehouse for what could make a plan's numbers wrong: values
// that cannot be read, and join keys that repeat. It returns a notice of each. It
// asks through the caller's own views, so nothing hidden plays a part.
func (c *toolCall) checkData(ctx context.Context, views *roleViews, plan *semantic.Plan) ([]string, error) {
	if _, err := c.rowsLeft(); err != nil {
		return nil, err
	}
	stmt := c.newStatement(views, 0)
	stmt.forMetrics = true
	unreadable, err := c.runCheck(ctx, stmt.withGatewaySQL(plan.UnreadableSQL(stmt.argument)), plan.UnreadableNotices)
	if err != nil {
		return nil, err
	}
	duplicates, err := c.runCheck(ctx, c.newStatement(views, 0).withGatewaySQL(plan.DuplicateKeysSQL()), plan.DuplicateKeyNotices)
	return append(unreadable, duplicates...), err
}

// noticesOf words the one row of counts that a check returns.
type noticesOf func(rows []byte) ([]string, error)

// runCheck runs a check, unless the plan needs none and gave no SQL.
func (c *toolCall) runCheck(ctx context.Context, stmt *statement, notices noticesOf) ([]string, error) {
	if stmt.sql == "" {
		return nil, nil
	}
	// The caller does not get the row, so it is not capped.
	stmt.caps.MaxChars = math.MaxInt32
	table, err := c.executeCheck(ctx, stmt)
	if err != nil {
		return nil, err
	}
	return notices(table.Rows)
}
