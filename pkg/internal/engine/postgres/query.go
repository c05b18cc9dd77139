package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Run runs one SELECT.
func (b *Backend) Run(ctx context.Context, query engine.Query) (*result.Table, error) {
	table, err := b.runOnCachedTables(ctx, query)
	if failure, ok := errors.AsType[*engine.Failure](err); !ok || !failure.TablesChanged {
		return table, err
	}
	// The change may be one that does not affect the query, such as a new column.
	if err := b.reloadTables(ctx, query.Tables); err != nil {
		return nil, err
	}
	return b.runOnCachedTables(ctx, query)
}

func (b *Backend) runOnCachedTables(ctx context.Context, query engine.Query) (*result.Table, error) {
	check, compatible := b.tables.checkFor(query.Tables)
	if !compatible {
		return nil, engine.TablesChanged()
	}
	types, err := b.knownTypes(ctx)
	if err != nil {
		return nil, err
	}
	table, unknown, err := b.run(ctx, query, check, types)
	if len(unknown) == 0 {
		return table, err
	}
	// Rows cannot be read without their types, nor held back without a bound,
	// so the first query to return a type that is new to the cache runs twice.
	if types, err = b.loadTypes(ctx, unknown); err != nil {
		return nil, err
	}
	table, unknown, err = b.run(ctx, query, check, types)
	if len(unknown) > 0 {
		return nil, engine.Unavailable("a type was replaced while the query ran")
	}
	return table, err
}

// run returns the result, or else the OIDs of its types that are not in types.
func (b *Backend) run(ctx context.Context, query engine.Query, check tableCheck, types typeMap) (*result.Table, []uint32, error) {
	var table *result.Table
	var unknown []uint32
	var setup []string
	if query.UTC {
		setup = []string{"SET LOCAL TimeZone = 'UTC'"}
	}
	read := func(rows *pgconn.ResultReader) (count int, err error) {
		if unknown = types.lacks(fieldTypes(rows.FieldDescriptions())); len(unknown) == 0 {
			table = readTable(rows, types, query.Caps)
			count = table.RowCount
		}
		return count, drain(rows)
	}
	err := b.transact(ctx, exchange{
		setup: setup,
		query: &callerQuery{&query, read},
		check: check,
		send:  func(p *pgconn.Pipeline) { p.SendQueryParams(query.SQL, parameters(query.Values), nil, nil, nil) },
		receive: func(p *pgconn.Pipeline) error {
			rows, err := next[*pgconn.ResultReader](p)
			if err == nil {
				_, err = read(rows)
			}
			return err
		},
	})
	if err != nil {
		return nil, nil, err
	}
	return table, unknown, nil
}

// parameters spells values as text of no declared type, which the server
// converts to whatever type the statement gives each placeholder.
func parameters(values []schema.Value) [][]byte {
	texts := make([][]byte, len(values))
	for i, value := range values {
		texts[i] = []byte(value.Text)
	}
	return texts
}
