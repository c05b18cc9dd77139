package query

import (
	"context"
	"math"

	"warehouse-mcp/pkg/internal/query/semantic"
)

// doubts asks the warehouse what could make a plan's numbers wrong: values that
// cannot be read, and keys that repeat. It asks through the caller's own views,
// so nothing hidden plays a part.
func (s *session) doubts(ctx context.Context, plan *semantic.Plan) ([]string, error) {
	j := s.newJob(0)
	unreadable, err := s.countsAsNotices(ctx, j, plan.UnreadableSQL(j.binder.Bind), plan.UnreadableNotices)
	if err != nil {
		return nil, err
	}
	repeats, err := s.countsAsNotices(ctx, s.newJob(0), plan.RepeatsSQL(), plan.RepeatNotices)
	return append(unreadable, repeats...), err
}

// countsAsNotices runs a query for one row of counts, if there is one to run.
func (s *session) countsAsNotices(ctx context.Context, j *job, sql string, tell func(rows []byte) ([]string, error)) ([]string, error) {
	if sql == "" {
		return nil, nil
	}
	j.caps.MaxChars = math.MaxInt32 // the caller does not get the row
	table, err := s.runOwn(ctx, j, sql)
	if err != nil {
		return nil, err
	}
	s.record.Rows -= table.RowCount
	return tell(table.Rows)
}
