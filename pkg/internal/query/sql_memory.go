package query

import (
	"context"
	"errors"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/limits/admission"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// These bound the memory that SQL takes in the whole process, over all connections and reloads.
// A statement takes them in this order and never waits for one that it holds, so none can deadlock.
var (
	// treeTokens is for syntax trees, which last until the statement is compiled and take up to 280 bytes a token.
	treeTokens = admission.NewCapacity(200_000, 60_000)
	// parserTokens is for texts in a parser. DuckDB's takes up to 4 KB a token.
	parserTokens = admission.NewCapacity(30_000, 12_000)
	// rewrittenBytes is for the engine's SQL and its values. About four copies exist on their way there.
	rewrittenBytes = admission.NewCapacity(3*maxRewrittenBytes, maxRewrittenBytes)
)

// tokensIn measures a text for the parsers. Long literals and comments count a little too.
func tokensIn(d dialect.Dialect, sql string) int {
	const bytesPerToken = 64
	tokens := len(sql) / bytesPerToken
	for token := range d.Syntax().Tokens(sql) {
		if token.Kind != sqltext.Blank {
			tokens++
		}
	}
	return tokens
}

// reserveTree takes room for a statement's syntax tree. Unless it fails, call release once the statement is compiled.
func (c *toolCall) reserveTree(ctx context.Context, stmt *statement) (release func(), err error) {
	warehouse := stmt.views.warehouse
	stmt.tokens = tokensIn(warehouse.Dialect, stmt.sql)
	release, err = c.reserve(ctx, treeTokens, stmt.tokens)
	if err != nil && !stmt.byGateway {
		c.recordSQL(warehouse, stmt.sql, false)
	}
	return release, err
}

func (c *toolCall) reserve(ctx context.Context, from *admission.Capacity, amount int) (release func(), err error) {
	release, err = from.Acquire(ctx, c.caller.Name, amount)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fault.New(fault.Busy, "other long queries were ahead of this one; try again, or shorten it")
	} else if err != nil {
		return nil, c.timeout(ctx)
	}
	return release, nil
}
