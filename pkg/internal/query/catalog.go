package query

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/policy"
)

// probePause keeps callers from hammering a warehouse that is down.
const probePause = time.Second

// errCatalogReplaced makes a call start again, on the views of tables that have changed.
var errCatalogReplaced = errors.New("the datasets were bound again")

// boundWarehouse is a warehouse with one configuration's datasets bound to it.
type boundWarehouse struct {
	*Warehouse
	// name is the connection's.
	name string
	// catalog is nil until the warehouse has answered, and every dataset has fitted.
	catalog atomic.Pointer[policy.Catalog]
	// inherited is set when the configuration before had the same views of this warehouse.
	inherited bool

	mu          sync.Mutex
	lastAttempt *probeAttempt
}

// probeAttempt is one run of Probe, which all waiting calls share.
type probeAttempt struct {
	done  chan struct{}
	err   error
	ended time.Time
}

// holdsOffAnother reports whether the attempt is under way, or has only just failed.
func (a *probeAttempt) holdsOffAnother() bool {
	return a.ended.IsZero() || a.err != nil && time.Since(a.ended) < probePause
}

// catalogOf returns a warehouse's catalog, and binds it first if it must.
func (s *Service) catalogOf(ctx context.Context, w *boundWarehouse) (*policy.Catalog, error) {
	if catalog := w.catalog.Load(); catalog != nil {
		return catalog, nil
	}
	select {
	case <-s.startProbe(w, nil).done:
	case <-ctx.Done():
	}
	if catalog := w.catalog.Load(); catalog != nil {
		return catalog, nil
	}
	return nil, fault.New(fault.Unavailable, "%s", engine.Unavailable("").Summary)
}

// refreshCatalog replaces a catalog one of whose tables has changed, and then gives
// errCatalogReplaced. If it cannot, the old catalog goes on serving the other tables.
func (c *toolCall) refreshCatalog(ctx context.Context, views *roleViews) error {
	if ctx.Err() != nil {
		return c.timeout(ctx)
	}
	attempt := c.service.startProbe(views.warehouse, views.catalog)
	select {
	case <-attempt.done:
	case <-ctx.Done():
		return fault.New(fault.Unavailable, "%s", engine.TablesChanged().Summary)
	}
	if attempt.err == nil {
		return errCatalogReplaced
	}
	if _, ok := errors.AsType[config.Problems](attempt.err); !ok {
		return fault.New(fault.Unavailable, "%s", engine.Unavailable("").Summary)
	}
	return fault.New(fault.Unavailable,
		"a table has changed and no longer fits the gateway's configuration; its operator can find the cause in the log")
}

// startProbe returns an attempt to replace the outdated catalog, which is nil at
// first. The attempt runs apart from any call, so that a short timeout cannot starve it.
func (s *Service) startProbe(w *boundWarehouse, outdated *policy.Catalog) *probeAttempt {
	w.mu.Lock()
	defer w.mu.Unlock()
	attempt := &probeAttempt{done: make(chan struct{})}
	if w.catalog.Load() != outdated {
		close(attempt.done) // another call has replaced it
		return attempt
	}
	previous := w.lastAttempt
	if previous != nil && previous.holdsOffAnother() {
		return previous
	}
	w.lastAttempt = attempt
	go func() {
		defer close(attempt.done)
		catalog, err := Probe(s.lifetime, s.policy, w.name, w.Backend)
		// A rejected configuration must not mark the warehouse down: it may serve another.
		if err == nil {
			w.catalog.Store(catalog)
			w.up.Store(true)
		}
		// Connect reports the first attempt, unless the warehouse was inherited.
		if previous != nil || w.inherited {
			s.logProbe(w, outdated != nil, previous, err)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		attempt.err, attempt.ended = err, time.Now()
	}()
	return attempt
}

// logProbe tells the operator of a change of tables, and of each failure once.
func (s *Service) logProbe(w *boundWarehouse, tablesChanged bool, previous *probeAttempt, err error) {
	repeated := err != nil && previous != nil && previous.err != nil && engine.OperatorText(err) == engine.OperatorText(previous.err)
	switch log := s.options.Log.With("connection", w.name); {
	case repeated || s.lifetime.Err() != nil:
	case err != nil && tablesChanged:
		log.Error("a table has changed, and its datasets cannot be used", "error", engine.OperatorText(err))
	case err != nil:
		log.Error("a connection cannot be used", "error", engine.OperatorText(err))
	case tablesChanged:
		log.Info("a table has changed, and the configuration still fits it")
	}
}
