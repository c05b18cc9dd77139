package gateway

import (
	"context"
	"fmt"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engines"
	"warehouse-mcp/pkg/internal/query"
	"warehouse-mcp/pkg/internal/redislink"
)

func (g *Gateway) openRedis(variable string) (*redislink.Link, error) {
	if variable == "" {
		return nil, nil
	}
	url := strings.TrimSpace(g.options.Getenv(variable))
	if url == "" {
		g.log.Warn("the variable that redis_url_env names is not set; each replica counts alone", "variable", variable)
		return nil, nil
	}
	link, err := redislink.Open(url, g.log)
	if err != nil {
		return nil, fmt.Errorf("redis_url_env names %s: %w", variable, err)
	}
	g.cleanUp = append(g.cleanUp, link.Close)
	return link, nil
}

func (g *Gateway) openWarehouse(ctx context.Context, c config.Connection) (*query.Warehouse, error) {
	b, err := engines.Open(ctx, c, g.options.Getenv)
	if err != nil {
		return nil, err
	}
	g.cleanUp = append(g.cleanUp, b.Close)
	return query.NewWarehouse(engines.Dialect(c.Kind), b), nil
}
