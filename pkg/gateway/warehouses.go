package gateway

import (
	"context"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engines"
	"warehouse-mcp/pkg/internal/query"
)

func (g *Gateway) openWarehouse(ctx context.Context, c config.Connection) (*query.Warehouse, error) {
	b, err := engines.Open(ctx, c, g.options.Getenv)
	if err != nil {
		return nil, err
	}
	g.cleanUp = append(g.cleanUp, b.Close)
	return query.NewWarehouse(engines.Dialect(c.Kind), b), nil
}
