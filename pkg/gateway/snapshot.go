package gateway

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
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

// snapshot is everything that is built from one configuration. A reload makes a new one.
// A call uses one snapshot from start to end, and so sees one policy.
type snapshot struct {
	config  *config.Config
	keyring *auth.Keyring
	service *query.Service
	tools   *tools.Server
	router  http.Handler

	// The next snapshot shares these where its settings are the same.
	warehouses map[string]*query.Warehouse
	redis      *redislink.Link
	tokens     *oauth.Verifier

	// replaced is closed when another snapshot takes over.
	replaced chan struct{}
}

func newSnapshot(cfg *config.Config) (*snapshot, error) {
	keyring, err := auth.NewKeyring(cfg)
	return &snapshot{config: cfg, keyring: keyring, warehouses: map[string]*query.Warehouse{}, replaced: make(chan struct{})}, err
}

// build fills in snap without contacting a warehouse. Whatever the outcome, the caller
// then has a reference to snap, and must install or release it.
func (g *Gateway) build(ctx context.Context, snap, previous *snapshot) error {
	defer g.register(snap)
	cfg := snap.config
	salt, err := g.salt(cfg)
	if err != nil {
		return err
	}
	for _, c := range cfg.Connections {
		warehouse, err := g.openWarehouse(ctx, c, previous)
		if err != nil {
			return config.Problems{{At: c.At, Message: fmt.Sprintf("connection %s: %v", c.Name, err)}}
		}
		snap.warehouses[c.Name] = warehouse
	}
	snap.redis, err = g.openRedis(cfg.Server.RedisURLEnv, previous)
	if err != nil {
		return err
	}
	snap.service, err = query.New(query.Options{
		Config: cfg, Warehouses: snap.warehouses, Salt: salt, Calls: &g.calls, Budgets: &g.budgets, Redis: snap.redis,
		Audit: g.audit, Metrics: g.metrics, Tracer: g.tracer, Log: g.log,
	})
	if err != nil {
		return err
	}
	snap.tools = tools.New(cfg, snap.service, g.options.Version, g.log)
	snap.tokens = g.tokenVerifier(cfg, previous)
	snap.router, err = g.edge.Router(httpapi.Site{
		Server: cfg.Server, Keyring: snap.keyring, Tokens: snap.tokens, Redis: snap.redis, MCP: snap.tools,
	})
	return err
}

// sameSettings ignores where in the file a connection is written.
func sameSettings(a, b config.Connection) bool {
	a.At = b.At
	return reflect.DeepEqual(a, b)
}

// openWarehouse keeps the previous connection pool if its settings have not changed.
func (g *Gateway) openWarehouse(ctx context.Context, c config.Connection, previous *snapshot) (*query.Warehouse, error) {
	for _, old := range previous.config.Connections {
		if sameSettings(old, c) {
			return previous.warehouses[c.Name], nil
		}
	}
	b, err := all.Open(ctx, c, g.options.Getenv)
	if err != nil {
		return nil, err
	}
	descriptor := all.Descriptor(c.Kind)
	warehouse := query.NewWarehouse(descriptor.Dialect, b)
	warehouse.System, warehouse.WatchInterval = descriptor.System, descriptor.WatchInterval
	warehouse.LoginIsSecondLock = descriptor.LoginIsSecondLock
	if descriptor.LockedFiles != nil {
		warehouse.LockedFiles = descriptor.LockedFiles(c)
	}
	return warehouse, nil
}

// openRedis returns nil where limits are not shared.
func (g *Gateway) openRedis(variable string, previous *snapshot) (*redislink.Link, error) {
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

// tokenVerifier keeps the signing keys of an issuer that has not changed. It returns nil without oidc.
func (g *Gateway) tokenVerifier(cfg *config.Config, previous *snapshot) *oauth.Verifier {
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
