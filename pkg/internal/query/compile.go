package query

import (
	"context"

	"warehouse-mcp/pkg/internal/query/shape"
)

// compile takes a statement through the guard and the rewrite, unless the cache has their
// outcome for its shape. Unless it fails, call the result's release afterwards.
func (c *toolCall) compile(ctx context.Context, stmt *statement) (*compiledSQL, error) {
	key, text := c.shapeOf(stmt)
	cached, seen := key.find(text)
	c.service.options.Metrics.ObserveQueryCache(cached != nil)
	if cached != nil {
		return c.reuse(ctx, stmt, cached, text)
	}
	return c.compileAnew(ctx, stmt, text, func(compiled *compiledSQL) { c.remember(ctx, stmt, key, text, seen, compiled) })
}

// compileAnew hands its result to then while it still has room for a syntax tree.
func (c *toolCall) compileAnew(ctx context.Context, stmt *statement, text *shape.Text, then func(*compiledSQL)) (*compiledSQL, error) {
	releaseTree, err := c.reserveTree(ctx, stmt)
	if err != nil {
		return nil, err
	}
	defer releaseTree()
	checked, err := c.guard(ctx, stmt, text)
	if err != nil {
		return nil, err
	}
	compiled, err := c.rewrite(ctx, stmt, checked)
	if err != nil {
		return nil, err
	}
	then(compiled)
	return compiled, nil
}
