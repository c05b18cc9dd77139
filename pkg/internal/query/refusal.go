package query

import (
	"context"
	"errors"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/suggest"
)

// maxDetailBytes bounds a message that quotes the caller.
const maxDetailBytes = 600

// refusal turns a backend's failure into what the caller may read.
func (s *session) refusal(ctx context.Context, j *job, err error) error {
	failure, ok := errors.AsType[*engine.Failure](err)
	if !ok {
		return err
	}
	if failure.TablesChanged {
		return s.rebind(ctx)
	}
	switch failure.Code {
	case fault.Timeout:
		return s.timeout(ctx)
	case fault.Unavailable:
		s.link.up.Store(false)
	case fault.Internal:
		s.options.Log.Error("a query failed", "request_id", s.record.RequestID, "connection", s.link.name, "error", failure.Summary)
	}
	text := strings.ToLower(j.sql)
	foreign := func(quote string) bool {
		quote = strings.ToLower(quote)
		return strings.HasPrefix(quote, dialect.ReservedPrefix) || !strings.Contains(text, quote) && !s.access.Knows(quote)
	}
	if failure.Detail == "" || len(failure.Detail) > maxDetailBytes || slices.ContainsFunc(failure.Quotes, foreign) {
		return fault.New(failure.Code, "%s", failure.Summary)
	}
	hint := ""
	if failure.UnknownColumn != "" {
		var columns []string
		for _, dataset := range j.datasets {
			for _, column := range s.views[dataset].Columns {
				columns = append(columns, column.Name)
			}
		}
		if !slices.Contains(columns, failure.UnknownColumn) {
			hint = suggest.Hint(failure.UnknownColumn, columns)
		}
	}
	return fault.New(failure.Code, "%s%s", failure.Detail, hint)
}

func (s *session) timeout(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return fault.New(fault.Timeout, "the call was cancelled before its query ended")
	}
	return fault.New(fault.Timeout, "the query ran past the limit of %s and was cancelled; filter or aggregate earlier, or read fewer rows", s.caller.Limits.Timeout)
}
