package query

import (
	"context"
	"errors"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/query/saved"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/suggest"
)

// maxDetailBytes bounds a message that quotes the caller.
const maxDetailBytes = 600

// refusal turns an error of run into what the caller may read.
func (c *toolCall) refusal(ctx context.Context, stmt *statement, datasets []string, err error) error {
	views := stmt.views
	failure, ok := errors.AsType[*engine.Failure](err)
	switch {
	case !ok:
		return err
	case failure.TablesChanged:
		return c.refreshCatalog(ctx, views, datasets)
	case failure.Code == fault.Timeout && !failure.StoppedByWarehouse:
		return c.timeout(ctx)
	case failure.Code == fault.Unavailable && !failure.Locked:
		// A query's error may hold data, so a probe finds the cause for the log.
		c.service.startProbe(views.warehouse, views.catalog, promptly)
	case failure.FileProblem != "":
		c.service.noteUnreadableFile(views.warehouse, failure.FileProblem)
	case failure.Code == fault.QueryFailed:
		// It is mostly the caller's mistake, but may be in a view: a function that a computed column calls may be gone.
		views.warehouse.suspect(datasets)
	case failure.Code == fault.Internal:
		c.service.options.Log.Error("a query failed",
			"request_id", c.record.RequestID, "connection", views.warehouse.name, "error", failure.Summary)
	}
	if stmt.saved != nil && failure.UnknownColumn != "" {
		return cannotRun(&saved.Refusal{})
	}
	if !views.mayShowDetail(failure, stmt) {
		return fault.New(failure.Code, "%s", failure.Summary)
	}
	return fault.New(failure.Code, "%s%s", failure.Detail, views.columnHint(failure.UnknownColumn, datasets))
}

// mayShowDetail reports whether the caller wrote, or can see, each name that a failure's detail quotes.
func (v *roleViews) mayShowDetail(failure *engine.Failure, stmt *statement) bool {
	text := stmt.sql
	if stmt.saved != nil {
		text = stmt.saved.given
	}
	text = strings.ToLower(text)
	isSecret := func(quote string) bool {
		quote = strings.ToLower(quote)
		return strings.HasPrefix(quote, dialect.ReservedPrefix) || !strings.Contains(text, quote) && !v.access.Knows(quote)
	}
	return failure.Detail != "" && len(failure.Detail) <= maxDetailBytes && !slices.ContainsFunc(failure.Quotes, isSecret)
}

// columnHint suggests a visible column in place of one that the engine did not find.
func (v *roleViews) columnHint(unknown string, datasets []string) string {
	var columns []string
	for _, dataset := range datasets {
		for _, column := range v.byDataset[dataset].Columns {
			columns = append(columns, column.Name)
		}
	}
	if unknown == "" || slices.Contains(columns, unknown) {
		return ""
	}
	return suggest.Hint(unknown, columns)
}

func (c *toolCall) timeout(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.Canceled) && !errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return fault.New(fault.Timeout, "the call was cancelled before its query ended")
	}
	return fault.New(fault.Timeout, "the query ran past the limit of %s and was cancelled; filter or aggregate earlier, or read fewer rows",
		c.caller.Limits.Timeout)
}
