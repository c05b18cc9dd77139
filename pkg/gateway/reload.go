package gateway

import (
	"context"
	"time"

	"warehouse-mcp/pkg/config"
)

const pollInterval = 500 * time.Millisecond

// inBackground starts work, and returns a function that cancels it and waits.
func inBackground(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		work(ctx)
	}()
	return func() {
		cancel()
		<-ended
	}
}

// watchConfig reloads when the configuration's files change, or on a signal. A new reload
// cancels the one under way, so that a slow warehouse delays no later change.
func (g *Gateway) watchConfig(ctx context.Context) {
	cancelReload := func() {}
	defer func() { cancelReload() }()
	for {
		var cfg *config.Config
		var err error
		var signalled bool
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
			g.options.Watcher.SetInForce(g.current.Load().config)
			cfg, err = g.options.Watcher.Poll()
			if cfg == nil && err == nil {
				continue // nothing has changed
			}
		case <-g.options.Reload:
			if err := g.audit.Reopen(); err != nil {
				g.log.Error("cannot reopen the audit log", "error", err)
			}
			signalled = true
			g.options.Watcher.SetInForce(g.current.Load().config)
			cfg, err = g.options.Watcher.Load()
		}
		cancelReload()
		cancelReload = inBackground(ctx, func(ctx context.Context) {
			if err == nil {
				err = g.reload(ctx, cfg, signalled)
			}
			if err == nil {
				g.metrics.Reloaded()
				g.log.Info("reloaded the configuration", "config_sha256", cfg.SHA256)
			} else if ctx.Err() == nil {
				g.logRevoked(g.revoker.CheckAfterRefusal())
				g.metrics.ReloadRefused()
				g.log.Error("the configuration is invalid; the one before it stays in force, less any revoked keys", "error", err)
			}
		})
	}
}

// reload puts cfg in force. After an error the current snapshot stays as it was.
func (g *Gateway) reload(ctx context.Context, cfg *config.Config, signalled bool) error {
	previous := g.current.Load()
	snap, err := newSnapshot(cfg)
	if err != nil {
		return err
	}
	err = g.build(ctx, snap, previous)
	if err == nil {
		// A signal with no change to the files means that the tables may have changed.
		recheckAll := signalled && cfg.SHA256 == previous.config.SHA256
		err = g.validate(ctx, snap, previous, recheckAll)
	}
	if err == nil {
		err = g.audit.Move(g.auditPath(cfg))
	}
	if err != nil {
		g.release(snap)
		return err
	}
	g.revoker.Follow(cfg, snap.keyring)
	g.install(snap)
	return nil
}

// validate checks snap against the warehouses. Unless recheckAll is set, it skips one whose
// connection is unchanged, provided that no dataset, role or allowed function has changed.
func (g *Gateway) validate(ctx context.Context, snap, previous *snapshot, recheckAll bool) error {
	if recheckAll {
		if err := g.connect(ctx, snap); err != nil {
			return err
		}
		// A warehouse that did not answer keeps what was known of it.
		return snap.service.Inherit(previous.service)
	}
	if err := snap.service.Inherit(previous.service); err != nil {
		return err
	}
	return g.connect(ctx, snap)
}
