package query

import "context"

// compile takes a statement through the guard and the rewrite, unless the cache has their
// outcome for its shape. Unless it fails, call the result's release afterwards.
func (c *toolCall) compile(ctx context.Context, stmt *statement) (*compiledSQL, error) {
	key, text := c.shapeOf(stmt)
	cached, seen := key.find(text)
	c.service.options.Metrics.ObserveQueryCache(cached != nil)
	if cached != nil {
		return c.reuse(ctx, stmt, cached, text)
	}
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
	c.remember(ctx, stmt, key, text, seen, compiled) // which may parse again, in the room of the first tree
	return compiled, nil
}
