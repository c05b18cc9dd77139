package query

import (
	"context"
	"errors"
	"strings"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/guard"
)

// A parser cannot be cancelled, and DuckDB's holds up to 3 KB for each byte of
// SQL. So long texts queue for it, and short ones never wait for them.
const (
	shortSQLBytes = 2000
	// longSQLBytesAtOnce is how much long SQL may be in one warehouse's parser.
	longSQLBytesAtOnce = 20_000
)

// checkedSQL is a text that has passed the guard.
type checkedSQL struct {
	text      string
	byGateway bool
	parsed    dialect.Statement
	// datasets are those that it reads, sorted.
	datasets []string
}

// guard parses a statement and refuses what the role may not run.
func (c *toolCall) guard(ctx context.Context, stmt *statement) (*checkedSQL, error) {
	views, checked := stmt.views, &checkedSQL{text: stmt.sql, byGateway: stmt.byGateway}
	isParsed := false
	if !stmt.byGateway {
		defer func() { c.recordSQL(views.warehouse, stmt.sql, isParsed) }()
	}
	var err error
	if checked.parsed, err = c.parse(ctx, views, stmt.sql); err != nil {
		return nil, err
	}
	isParsed = true
	facts := checked.parsed.Facts()
	if !stmt.byGateway {
		if err := views.checkCallerSQL(facts); err != nil {
			return nil, err
		}
	}
	if checked.datasets, err = guard.Datasets(facts, views.access.On(views.warehouse.name)); err != nil {
		return nil, err
	}
	c.recordDatasets(checked.datasets)
	return checked, nil
}

func (c *toolCall) parse(ctx context.Context, views *roleViews, sql string) (dialect.Statement, error) {
	if len(sql) > shortSQLBytes {
		queue, weight := views.warehouse.parserQueue, int64(min(len(sql), longSQLBytesAtOnce))
		if err := queue.Acquire(ctx, weight); errors.Is(err, context.DeadlineExceeded) {
			return nil, fault.New(fault.Busy, "other long queries were ahead of this one; try again, or shorten it")
		} else if err != nil {
			return nil, c.timeout(ctx)
		}
		defer queue.Release(weight)
	}
	return views.guard.Parse(sql, policy.Datasets(views.byDataset))
}

func (v *roleViews) checkCallerSQL(facts *dialect.Facts) error {
	connection := v.warehouse.name
	for _, table := range facts.Tables {
		grant := v.access.Dataset(strings.Join(table.Path, "."))
		if !table.CTE && grant != nil && grant.Connection != connection {
			return fault.New(fault.UnknownDataset, "dataset %s is on connection %s, not %s; a query reads one connection",
				grant.Name, grant.Connection, connection)
		}
	}
	return v.guard.CheckForCaller(facts, v.access.On(connection))
}
