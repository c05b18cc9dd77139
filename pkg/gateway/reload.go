package gateway

import (
	"context"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/fault"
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
			cfg, err = g.readConfig(g.options.Watcher.Poll)
			if cfg == nil && err == nil {
				continue // nothing has changed
			}
		case <-g.options.Reload:
			if err := g.audit.Reopen(); err != nil {
				g.log.Error("cannot reopen the audit log", "error", err)
			}
			signalled = true
			cfg, err = g.readConfig(g.options.Watcher.Load)
		}
		cancelReload()
		cancelReload = inBackground(ctx, func(ctx context.Context) {
			if err == nil {
				err = fault.Contain(func() error { return g.reload(ctx, cfg, signalled) })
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

// readConfig calls one of the watcher's methods. A panic in it costs that reload alone.
func (g *Gateway) readConfig(read func() (*config.Config, error)) (cfg *config.Config, err error) {
	err = fault.Contain(func() error {
		g.options.Watcher.SetInForce(g.current.Load().config)
		cfg, err = read()
		return err
	})
	return cfg, err
}

// reload puts cfg in force. After an error the current snapshot stays as it was.
func (g *Gateway) reload(ctx context.Context, cfg *config.Config, signalled bool) error {
	previous := g.current.Load()
	snap, err := newSnapshot(cfg)
	if err != nil {
		return err
	}
	err = fault.Contain(func() error {
		if err := g.build(ctx, snap, previous); err != nil {
			return err
		}
		// A signal with no change to the files means that the tables may have changed.
		recheckAll := signalled && cfg.SHA256 == previous.config.SHA256
		if err := validate(ctx, snap, previous, recheckAll); err != nil {
			return err
		}
		return g.audit.Reloaded(g.auditPath(cfg), cfg.SHA256, cfg.ChangesSince(previous.config))
	})
	if err != nil {
		g.release(snap)
		return err
	}
	g.revoker.Follow(cfg, snap.keyring)
	g.install(snap)
	g.audit.Flush()
	return nil
}

// validate checks snap against the warehouses. Unless recheckAll is set, it skips one whose
// connection is unchanged, provided that no dataset, role or allow-list has changed.
func validate(ctx context.Context, snap, previous *snapshot, recheckAll bool) error {
	if !recheckAll {
		snap.service.Inherit(previous.service)
	}
	if _, err := snap.service.Connect(ctx); err != nil {
		return err
	}
	if recheckAll {
		// A warehouse that did not answer keeps what was known of it.
		snap.service.Inherit(previous.service)
	}
	return snap.service.CheckEdit(ctx, previous.service)
}
