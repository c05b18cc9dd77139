package query

import (
	"context"
	"errors"

	"warehouse-mcp/pkg/internal/fault"
)

// A parser cannot be cancelled, and DuckDB's holds up to 3 KB for each byte of
// SQL. So long texts take turns, and short ones never wait for them.
const (
	shortSQLBytes = 2000
	// longSQLBytesAtOnce is how much long SQL may be in one warehouse's parser.
	longSQLBytesAtOnce = 20_000
)

// turnToParse waits until sql may be parsed. Call done afterwards.
func (s *session) turnToParse(ctx context.Context, sql string) (done func(), err error) {
	if len(sql) <= shortSQLBytes {
		return func() {}, nil
	}
	weight := int64(min(len(sql), longSQLBytesAtOnce))
	if err := s.link.parsing.Acquire(ctx, weight); errors.Is(err, context.DeadlineExceeded) {
		return nil, fault.New(fault.Busy, "other long queries were ahead of this one; try again, or shorten it")
	} else if err != nil {
		return nil, s.timeout(ctx)
	}
	return func() { s.link.parsing.Release(weight) }, nil
}
