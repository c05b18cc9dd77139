package query

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/fault"
)

// RunSQL runs a caller's own query. connection may be empty if the role has only one.
func (s *Service) RunSQL(ctx context.Context, call Call, sql, connection string) (*Table, error) {
	return serve(ctx, s, call.ForSQL(sql, connection), func(ctx context.Context, c *toolCall, execute executor) (*Table, error) {
		return c.runSQL(ctx, execute, sql, connection)
	})
}

func (c *toolCall) runSQL(ctx context.Context, execute executor, sql, connection string) (*Table, error) {
	stmt, err := c.callerStatement(ctx, sql, connection)
	if err != nil {
		return nil, err
	}
	table, err := execute(ctx, stmt)
	if err != nil {
		return nil, err
	}
	return c.tableReply(stmt, table, "aggregate, filter, or page with ORDER BY, LIMIT and OFFSET"), nil
}

// callerStatement makes a statement of a caller's text, if the role may send any.
func (c *toolCall) callerStatement(ctx context.Context, sql, connection string) (*statement, error) {
	if length, limit := utf8.RuneCountInString(sql), c.caller.Limits.MaxSQLChars; length > limit {
		return nil, fault.New(fault.TooExpensive, "the SQL has %d characters, over the limit of %d", length, limit)
	}
	connection, err := pickConnection(c.access.Connections, connection)
	if err != nil {
		return nil, err
	}
	sql, c.record.Connection = strings.TrimPrefix(sql, "\uFEFF"), connection
	views, err := c.openForSQL(ctx, connection)
	if err != nil {
		c.recordSQL(c.service.warehouses[connection], sql, false)
		return nil, err
	}
	stmt := c.newStatement(views, 0)
	stmt.sql = sql
	return stmt, nil
}

func (c *toolCall) openForSQL(ctx context.Context, connection string) (*roleViews, error) {
	if !c.caller.Role.RunSQL {
		return nil, fault.New(fault.NotAllowed, "this role may not run SQL; ask for metrics instead")
	}
	return c.open(ctx, connection)
}

func pickConnection(known []string, name string) (string, error) {
	switch {
	case len(known) == 0:
		return "", fault.New(fault.NotAllowed, "this role has no datasets")
	case name == "" && len(known) == 1:
		return known[0], nil
	case name == "":
		return "", fault.New(fault.InvalidArgument, "give the connection of the datasets that the SQL reads, one of: %s",
			strings.Join(known, ", "))
	case !slices.Contains(known, name):
		return "", fault.New(fault.InvalidArgument, "there is no connection %.80q; this role has: %s", name, strings.Join(known, ", "))
	}
	return name, nil
}
