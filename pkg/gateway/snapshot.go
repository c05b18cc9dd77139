package gateway

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/edge/httpapi"
	"warehouse-mcp/pkg/internal/edge/oauth"
	"warehouse-mcp/pkg/internal/edge/tools"
	"warehouse-mcp/pkg/internal/engine/all"
	"warehouse-mcp/pkg/internal/limits/redislink"
	"warehouse-mcp/pkg/internal/query"
)

// generation is all that belongs to one configuration. A call holds one from
// start to end, and so sees one policy.
type generation struct {
	config  *config.Config
	keyring *auth.Keyring
	service *query.Service
	tools   *tools.Server
	router  http.Handler

	// The next generation shares these where its settings are the same.
	warehouses map[string]*query.Warehouse
	redis      *redislink.Link
	tokens     *oauth.Verifier

	// replaced is closed when another generation takes over.
	replaced chan struct{}
}

func newGeneration(cfg *config.Config) (*generation, error) {
	keyring, err := auth.NewKeyring(cfg)
	return &generation{config: cfg, keyring: keyring, warehouses: map[string]*query.Warehouse{}, replaced: make(chan struct{})}, err
}

// build fills gen in without asking a warehouse. Whatever the outcome, the caller
// then holds gen, and must install or release it.
func (g *Gateway) build(ctx context.Context, gen, previous *generation) error {
	defer g.adopt(gen)
	cfg := gen.config
	salt, err := g.salt(cfg)
	if err != nil {
		return err
	}
	for _, c := range cfg.Connections {
		warehouse, err := g.warehouse(ctx, c, previous)
		if err != nil {
			return config.Problems{{At: c.At, Message: fmt.Sprintf("connection %s: %v", c.Name, err)}}
		}
		gen.warehouses[c.Name] = warehouse
	}
	if gen.redis, err = g.redis(cfg.Server.RedisURLEnv, previous); err != nil {
		return err
	}
	gen.service, err = query.New(query.Options{
		Config: cfg, Warehouses: gen.warehouses, Salt: salt, Calls: &g.calls, Budgets: &g.budgets, Redis: gen.redis,
		Audit: g.audit, Metrics: g.metrics, Log: g.log,
	})
	if err != nil {
		return err
	}
	gen.tools = tools.New(cfg, gen.service, g.options.Version, g.log)
	gen.tokens = g.verifier(cfg, previous)
	gen.router, err = g.edge.Router(httpapi.Site{Server: cfg.Server, Keyring: gen.keyring, Tokens: gen.tokens, Redis: gen.redis, MCP: gen.tools})
	return err
}

// connect checks gen against its warehouses.
func (g *Gateway) connect(ctx context.Context, gen *generation) error {
	down, err := gen.service.Connect(ctx)
	if err != nil {
		return err
	}
	for name, reason := range down {
		g.log.Warn("a connection is down; its calls are refused until it is back", "connection", name, "error", reason)
	}
	return nil
}

func (g *Gateway) warehouse(ctx context.Context, c config.Connection, previous *generation) (*query.Warehouse, error) {
	for _, old := range previous.config.Connections {
		if old.At = c.At; old == c {
			return previous.warehouses[c.Name], nil
		}
	}
	b, err := all.Open(ctx, c, g.options.Getenv)
	if err != nil {
		return nil, err
	}
	return query.NewWarehouse(all.Dialect(c.Kind), b), nil
}

func (g *Gateway) redis(variable string, previous *generation) (*redislink.Link, error) {
	switch variable {
	case "":
		return nil, nil
	case previous.config.Server.RedisURLEnv:
		return previous.redis, nil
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
	return link, nil
}

func (g *Gateway) verifier(cfg *config.Config, previous *generation) *oauth.Verifier {
	if cfg.OIDC == nil {
		return nil
	}
	if old := previous.config.OIDC; old != nil && old.Issuer == cfg.OIDC.Issuer {
		return &oauth.Verifier{Config: cfg, Issuer: previous.tokens.Issuer}
	}
	issuer := oauth.NewIssuer(cfg.OIDC.Issuer, g.log)
	if g.options.HTTP {
		issuer.Warm()
	}
	return &oauth.Verifier{Config: cfg, Issuer: issuer}
}
