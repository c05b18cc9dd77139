// Package gateway owns the wiring: a configuration goes in, and an HTTP handler
// or a stdio server comes out.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"sync/atomic"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/admission"
	"warehouse-mcp/pkg/internal/audit"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/budget"
	"warehouse-mcp/pkg/internal/httpapi"
	"warehouse-mcp/pkg/internal/query"
	"warehouse-mcp/pkg/internal/ratelimit"
	"warehouse-mcp/pkg/internal/telemetry"
	"warehouse-mcp/pkg/internal/tools"
)

const auditLogVariable = "WAREHOUSE_MCP_AUDIT_LOG"

// Options holds what a gateway takes from its process. The zero value uses the
// real environment and standard error.
type Options struct {
	// Getenv reads the salt, the audit file's path and connection strings.
	Getenv func(string) string
	// Stderr gets the log, and the audit lines when no file is named.
	Stderr io.Writer
	// Version is told to clients.
	Version string
	// HTTP says that the gateway will serve HTTP. It then needs a credential,
	// and a lasting salt if there are personal columns.
	HTTP bool
}

// Gateway serves one configuration.
type Gateway struct {
	options  Options
	log      *slog.Logger
	audit    *audit.Log
	edge     *httpapi.Edge
	draining atomic.Bool
	cleanUp  []func()

	current atomic.Pointer[generation]
}

// New opens the connections and checks cfg against each warehouse. One that is
// down is logged, and checked when it is back. Call Close when done.
func New(ctx context.Context, cfg *config.Config, options Options) (*Gateway, error) {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	if options.Stderr == nil {
		options.Stderr = os.Stderr
	}
	g := &Gateway{options: options, log: slog.New(slog.NewTextHandler(options.Stderr, nil))}
	if err := g.start(ctx, cfg); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

func (g *Gateway) start(ctx context.Context, cfg *config.Config) (err error) {
	if g.options.HTTP && len(cfg.Keys) == 0 {
		return errors.New("serving HTTP needs a credential: add a key from `warehouse-mcp keygen` under `keys`, or set the variable that a role's api_key_env names")
	}
	salt, err := g.salt(cfg)
	if err != nil {
		return err
	}
	gen := &generation{config: cfg}
	if gen.keyring, err = auth.NewKeyring(cfg); err != nil {
		return err
	}
	if g.audit, err = audit.Open(cmp.Or(g.options.Getenv(auditLogVariable), cfg.AuditLog), g.options.Stderr); err != nil {
		return err
	}
	warehouses := map[string]*query.Warehouse{}
	for _, connection := range cfg.Connections {
		if warehouses[connection.Name], err = g.openWarehouse(ctx, connection); err != nil {
			return config.Problems{{At: connection.At, Message: fmt.Sprintf("connection %s: %v", connection.Name, err)}}
		}
	}
	metrics := telemetry.New()
	redis, err := g.openRedis(cfg.Server.RedisURLEnv)
	if err != nil {
		return err
	}
	if cfg.Server.RedisURLEnv != "" {
		metrics.WatchRedis(redis.Up)
	}
	gen.service, err = query.New(query.Options{
		Config: cfg, Warehouses: warehouses, Salt: salt, Calls: &admission.Calls{}, Budgets: &budget.Ledger{}, Redis: redis,
		Audit: g.audit, Metrics: metrics, Log: g.log,
	})
	if err != nil {
		return err
	}
	down, err := gen.service.Connect(ctx)
	if err != nil {
		return err
	}
	for name, reason := range down {
		g.log.Warn("a connection is down; its calls are refused until it is back", "connection", name, "error", reason)
	}
	metrics.WatchConnections(gen.service.Connections)
	gen.tools = tools.New(cfg, gen.service, g.options.Version, g.log)
	g.edge = &httpapi.Edge{
		Keys: ratelimit.NewKeys(), Logins: ratelimit.NewLogins(), Audit: g.audit, Metrics: metrics, Logger: g.log, Draining: g.draining.Load,
	}
	gen.router, err = g.edge.Router(httpapi.Site{Server: cfg.Server, Keyring: gen.keyring, Redis: redis, MCP: gen.tools})
	g.current.Store(gen)
	return err
}

// Handler serves /mcp, /health and /metrics.
func (g *Gateway) Handler() http.Handler { return g.current.Load().router }

// MetricsHandler serves /metrics without asking for a key.
func (g *Gateway) MetricsHandler() http.Handler { return g.edge.MetricsRouter() }

// ServeStdio serves one caller until in or ctx ends.
func (g *Gateway) ServeStdio(ctx context.Context, who Identity, in io.Reader, out io.Writer) error {
	gen := g.current.Load()
	caller, err := gen.caller(who, "stdio")
	if err != nil {
		return err
	}
	return gen.tools.ServeStdio(ctx, caller, in, out)
}

// Drain makes /health answer 503, so that a balancer sends no more calls.
func (g *Gateway) Drain() { g.draining.Store(true) }

// Close closes the connections and the audit log.
func (g *Gateway) Close() error {
	for i := len(g.cleanUp) - 1; i >= 0; i-- {
		g.cleanUp[i]()
	}
	g.cleanUp = nil
	if g.audit == nil {
		return nil
	}
	return g.audit.Close()
}
