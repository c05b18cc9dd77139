// Package gateway owns the wiring: a configuration goes in, and an HTTP handler
// or a stdio server comes out.
//
// A Gateway holds what lasts as long as the process, such as the audit log and
// the counts behind limits. All else is in a snapshot, which a reload replaces.
package gateway

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"sync/atomic"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/edge/httpapi"
	"warehouse-mcp/pkg/internal/limits/admission"
	"warehouse-mcp/pkg/internal/limits/budget"
	"warehouse-mcp/pkg/internal/observe/audit"
	"warehouse-mcp/pkg/internal/observe/logqueue"
	"warehouse-mcp/pkg/internal/observe/telemetry"
	"warehouse-mcp/pkg/internal/observe/tracing"
)

// Options holds what a gateway takes from its process. The zero value uses the
// real environment and standard error.
type Options struct {
	// Getenv reads the salt, the audit log's path and key, and connection strings.
	Getenv func(string) string
	// Stderr gets the log, and the audit lines when no file is named.
	Stderr io.Writer
	// Version is told to clients.
	Version string
	// HTTP says that the gateway will serve HTTP. It then needs a credential,
	// and a lasting salt if there are personal columns.
	HTTP bool
	// Traces sends each call's spans to the collector that OpenTelemetry's variables
	// name, if they name one. The SDK reads them from the process, not through Getenv.
	Traces bool
	// Watcher, if set, is what loaded the configuration. The gateway takes it
	// over and follows its files until Close.
	Watcher *config.Watcher
	// Reload makes a gateway with a Watcher reload at once, and reopen its audit file.
	Reload <-chan os.Signal
}

// Gateway serves a configuration, and with a Watcher each one that follows it.
type Gateway struct {
	options  Options
	log      *slog.Logger
	logQueue *logqueue.Writer
	draining atomic.Bool
	// revoker and stopWatching are set with a Watcher.
	revoker      *auth.Revoker
	stopWatching []func()

	// These outlive a change of configuration, and so do their counts.
	audit      *audit.Log
	metrics    *telemetry.Metrics
	tracer     *tracing.Tracer
	edge       *httpapi.Edge
	calls      admission.Calls
	budgets    budget.Ledger
	randomSalt string

	// current is the snapshot that new calls get.
	current atomic.Pointer[snapshot]
	mu      sync.Mutex
	// refs counts the references to each open snapshot: one for each call, and one for being current.
	refs map[*snapshot]int
	// closing waits for the connections that are closed in the background.
	closing sync.WaitGroup
}

// New opens the connections and checks cfg against each warehouse. One that is down is logged, and
// checked when it is back. So is a dataset that does not fit, unless none does. Call Close when done.
func New(ctx context.Context, cfg *config.Config, options Options) (*Gateway, error) {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	if options.Stderr == nil {
		options.Stderr = os.Stderr
	}
	logQueue := logqueue.New(options.Stderr)
	g := &Gateway{
		options: options, log: slog.New(slog.NewTextHandler(logQueue, nil)), logQueue: logQueue,
		metrics: telemetry.New(), refs: map[*snapshot]int{},
	}
	if err := g.start(ctx, cfg); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	if options.Watcher != nil {
		g.revoker = auth.NewRevoker(options.Watcher.KeyReader(), cfg, g.current.Load().keyring)
		ctx := context.WithoutCancel(ctx)
		g.stopWatching = []func(){inBackground(ctx, g.watchConfig), inBackground(ctx, g.watchKeys)}
	}
	return g, nil
}

func (g *Gateway) start(ctx context.Context, cfg *config.Config) error {
	// A reload skips this check, so that the last key can be revoked.
	if g.options.HTTP && len(cfg.Keys) == 0 && cfg.OIDC == nil {
		return errors.New("serving HTTP needs a credential: name a keys_file and run `warehouse-mcp keys add`, " +
			"set the variable that a role's api_key_env names, or configure `oidc`")
	}
	snap, err := newSnapshot(cfg)
	if err != nil {
		return err
	}
	if err := g.openAudit(cfg); err != nil {
		return err
	}
	if g.options.Traces {
		g.tracer = tracing.Start(g.options.Version, g.log, g.metrics.SpansLost)
	}
	g.edge = &httpapi.Edge{Audit: g.audit, Metrics: g.metrics, Logger: g.log, Draining: g.draining.Load}
	if err := g.build(ctx, snap, &snapshot{config: &config.Config{}}); err != nil {
		return err
	}
	if _, err := snap.service.Connect(ctx); err != nil {
		return err
	}
	if err := snap.service.CheckServable(); err != nil {
		return err
	}
	g.install(snap)
	if g.options.HTTP || g.options.Watcher != nil {
		g.audit.Flush()
	}
	g.metrics.WatchConnections(func() []telemetry.ConnectionState {
		snap := g.acquire()
		defer g.release(snap)
		return snap.service.Connections()
	})
	return nil
}

// Handler serves /mcp, /health and /metrics, and with oidc its metadata.
func (g *Gateway) Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		snap := g.acquire()
		defer g.release(snap)
		snap.router.ServeHTTP(w, r)
	})
}

// MetricsHandler serves /metrics without asking for a key.
func (g *Gateway) MetricsHandler() http.Handler { return g.edge.MetricsRouter() }

// Logger returns the gateway's log, which never waits for a stalled reader.
func (g *Gateway) Logger() *slog.Logger { return g.log }

// Drain makes /health answer 503, so that a balancer sends no more calls.
func (g *Gateway) Drain() { g.draining.Store(true) }

// Close closes the connections and the audit log.
func (g *Gateway) Close() error {
	defer g.logQueue.Flush()
	defer g.tracer.Close() // after the audit log, which must not wait for a collector
	for _, stop := range g.stopWatching {
		stop()
	}
	g.closeSnapshots()
	if g.audit == nil {
		return nil
	}
	return g.audit.Close()
}
