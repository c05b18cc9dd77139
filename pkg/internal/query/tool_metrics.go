package query

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/query/semantic"
)

// QueryMetrics answers a request for a dataset's metrics.
func (s *Service) QueryMetrics(ctx context.Context, call Call, request semantic.Request) (*Table, error) {
	return serve(ctx, s, call.forMetrics(&request), func(ctx context.Context, c *toolCall, execute executor) (*Table, error) {
		return c.queryMetrics(ctx, execute, request)
	})
}

func (c *toolCall) queryMetrics(ctx context.Context, execute executor, request semantic.Request) (*Table, error) {
	views, err := c.openDataset(ctx, request.Dataset)
	if err != nil {
		return nil, err
	}
	query, err := semantic.Resolve(c.model(views), request)
	if err != nil {
		return nil, err
	}
	if err := checkFilterSize(request, c.caller.Limits.MaxSQLChars); err != nil {
		return nil, err
	}
	if err := c.countLookups(query.LookedUp()); err != nil {
		return nil, err
	}
	if _, err := c.runSideQueries(ctx, views, query.ExtentQueries()); err != nil {
		return nil, err
	}
	plan, err := query.Plan()
	if err != nil {
		return nil, err
	}
	advice := "add filters, or use fewer dimensions or a coarser time_grain"
	if plan.Limit < c.caller.Limits.MaxRows {
		advice = "raise limit, " + advice
	}
	return c.runPlan(ctx, execute, views, plan, "give offset for the next page, or "+advice)
}

func (c *toolCall) model(views *roleViews) semantic.Model {
	return semantic.Model{
		Dialect: views.warehouse.Dialect, Access: c.access, Views: views.byDataset, MetricType: views.catalog.MetricType,
		CheckOnline: views.checkPartsOnline, Calendar: c.service.options.Config.Calendar, Now: c.record.Time,
	}
}

func checkFilterSize(request semantic.Request, limit int) error {
	chars := 0
	for _, filter := range request.Filters {
		chars += utf8.RuneCountInString(strings.Join(filter.Values, ""))
	}
	if chars > limit {
		return fault.New(fault.TooExpensive, "the filters' values have %d characters, over the limit of %d", chars, limit)
	}
	return nil
}

// runPlan answers with a plan's result. advice says how to get past the row cap.
func (c *toolCall) runPlan(ctx context.Context, execute executor, views *roleViews, plan *semantic.Plan, advice string) (*Table, error) {
	rows := min(plan.Limit, c.caller.Limits.MaxRows)
	shownSQL := plan.ShownSQL(rows)
	c.recordSQL(views.warehouse, shownSQL, true)
	if plan.HasFrames() && len(shownSQL) > c.caller.Limits.MaxResultChars/2 {
		shownSQL = "" // the rows need the room
	}
	notices, err := c.runSideQueries(ctx, views, plan.Checks())
	if err != nil {
		return nil, err
	}
	// The reply holds the SQL, names that may be longer than their aliases, and what only the rows will tell.
	reserved, err := result.Marshal(slices.Concat([]string{shownSQL}, plan.Columns, plan.LongestPeriodNotices()))
	if err != nil {
		return nil, err
	}
	stmt := c.newStatement(views, utf8.RuneCount(reserved))
	stmt.caps.MaxRows, stmt.inUTC, stmt.forMetrics = rows, plan.InUTC, true
	// A row with a period has over four times the characters that it gains.
	stmt.caps.MaxChars -= min(rows*plan.CharsAddedPerRow(), stmt.caps.MaxChars/5)
	stmt.addNotices(append(notices, plan.Notices()...)...)
	table, err := execute(ctx, stmt.withGatewaySQL(plan.SQL(stmt.argument, rows+1)))
	if err != nil {
		return nil, err
	}
	if table.Rows, err = plan.Localize(table.Rows); err != nil {
		return nil, err
	}
	table.Columns, table.Notices = plan.Columns, append(table.Notices, plan.PeriodNotices()...)
	if table.BytesProcessed != nil {
		table.BytesProcessed = new(c.record.BytesProcessed) // with those of the side queries
	}
	reply := c.tableReply(stmt, table, advice)
	reply.SQL, reply.TimeZone = shownSQL, plan.TimeZone()
	return reply, nil
}
