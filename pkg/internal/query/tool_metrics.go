package query

import (
	"context"
	"strings"
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/query/semantic"
	"warehouse-mcp/pkg/internal/sql/guard"
)

// QueryMetrics answers a request for a dataset's metrics.
func (s *Service) QueryMetrics(ctx context.Context, call Call, request semantic.Request) (*Table, error) {
	return serve(ctx, s, call, func(ctx context.Context, v *visit) (*Table, error) {
		session, _, err := v.openDataset(ctx, request.Dataset)
		if err != nil {
			return nil, err
		}
		return session.metrics(ctx, request)
	})
}

func (v *visit) openDataset(ctx context.Context, name string) (*session, *policy.View, error) {
	grant := v.access.Dataset(name)
	if grant == nil {
		return nil, nil, guard.UnknownDataset(name, v.access.Names)
	}
	s, err := v.open(ctx, grant.Connection)
	if err != nil {
		return nil, nil, err
	}
	return s, s.views[name], nil
}

func (s *session) metrics(ctx context.Context, request semantic.Request) (*Table, error) {
	d := s.link.Dialect
	plan, err := semantic.NewPlan(semantic.Model{Dialect: d, Access: s.access, Views: s.views, MetricType: s.catalog.MetricType}, request)
	if err != nil {
		return nil, err
	}
	limits := s.caller.Limits
	rows := min(plan.Limit, limits.MaxRows)
	valueChars := 0
	for _, filter := range request.Filters {
		valueChars += utf8.RuneCountInString(strings.Join(filter.Values, ""))
	}
	if valueChars > limits.MaxSQLChars {
		return nil, fault.New(fault.TooExpensive, "the filters' values have %d characters, over the limit of %d", valueChars, limits.MaxSQLChars)
	}
	shown := plan.SQL(d.Literal, nil, rows)
	s.record.SQL = d.Syntax().Scrub(shown, true, s.access.Knows)

	notices, err := s.doubts(ctx, plan)
	if err != nil {
		return nil, err
	}
	// The reply holds the SQL, and names that may be longer than their aliases.
	beside, err := result.Marshal(append([]string{shown}, plan.Columns...))
	if err != nil {
		return nil, err
	}
	j := s.newJob(utf8.RuneCount(beside))
	j.caps.MaxRows, j.inUTC = rows, plan.InUTC
	j.note(append(notices, plan.Masks.Notice())...)
	var counts map[string]string
	if j.counting = s.views[request.Dataset].Counting; j.counting != nil {
		counts = j.counting.Metrics
	}
	table, err := s.runOwn(ctx, j, plan.SQL(j.binder.Bind, counts, rows+1))
	if err != nil {
		return nil, err
	}
	table.Columns = plan.Columns
	if table.BytesProcessed != nil {
		table.BytesProcessed = &s.record.BytesProcessed // with those of the doubts
	}
	advice := "add filters, or use fewer dimensions or a coarser time_grain"
	if rows < limits.MaxRows {
		advice = "raise limit, or " + advice
	}
	return s.reply(j, table, shown, advice), nil
}
