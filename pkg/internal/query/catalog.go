package query

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/policy"
)

// errCatalogReplaced makes a call start again, on the views of tables that have changed.
var errCatalogReplaced = errors.New("the datasets were bound again")

// boundWarehouse is a warehouse with one configuration's datasets bound to it.
type boundWarehouse struct {
	*Warehouse
	connection config.Connection
	// name is the connection's.
	name string
	// catalog is nil until the warehouse has answered.
	catalog atomic.Pointer[policy.Catalog]
	// scope is that of the catalog which the cache was last asked about.
	scope atomic.Pointer[shapeScope]
	// inherited is set when the configuration before had the same views of this warehouse.
	inherited bool

	mu          sync.Mutex
	lastAttempt *probeAttempt
	// suspects are the datasets for the next probe to try, since a query on them has failed.
	suspects map[string]bool
}

func (w *boundWarehouse) suspect(datasets []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, name := range datasets {
		w.suspects[name] = true
	}
}

func (w *boundWarehouse) hasSuspects() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.suspects) > 0
}

// probeAttempt is one run of Probe, which all waiting calls share.
type probeAttempt struct {
	done           chan struct{}
	err            error
	started, ended time.Time
	// cost is what it took to find no change. Binding anew, or waiting for a lock, says nothing of what the next look will take.
	cost time.Duration
}

// pace says how long after one probe the next may start. A slow warehouse is asked less often.
type pace struct {
	pause time.Duration
	// timesCost multiplies what the last probe took.
	timesCost time.Duration
}

var (
	// atOnce is for a table that is known to have changed.
	atOnce = pace{}
	// promptly is for a call that needs an offline dataset.
	promptly = pace{100 * time.Millisecond, 4}
	// atLeisure is for the gateway's own looks.
	atLeisure = pace{time.Second, 20}
)

// pauseAfterFailure keeps callers from hammering a warehouse that is down.
const pauseAfterFailure = time.Second

// holdsOffAnother reports whether the attempt is under way, or has only just ended.
func (a *probeAttempt) holdsOffAnother(p pace) bool {
	switch {
	case a.ended.IsZero():
		return true
	case a.err != nil:
		return time.Since(a.ended) < pauseAfterFailure
	}
	const longestPause = time.Minute
	return time.Since(a.ended) < max(p.pause, min(longestPause, p.timesCost*a.cost))
}

// catalogOf returns a warehouse's catalog, and binds it first if it must.
func (s *Service) catalogOf(ctx context.Context, w *boundWarehouse) (*policy.Catalog, error) {
	if catalog := s.knownCatalog(w); catalog != nil {
		return catalog, nil
	}
	select {
	case <-s.startProbe(w, nil, atOnce).done:
	case <-ctx.Done():
	}
	if catalog := w.catalog.Load(); catalog != nil {
		return catalog, nil
	}
	return nil, fault.New(fault.Unavailable, "%s", engine.Unavailable("").Summary)
}

// knownCatalog does not wait, and may give nil. If part of the catalog is offline, it has that looked at again.
func (s *Service) knownCatalog(w *boundWarehouse) *policy.Catalog {
	catalog := w.catalog.Load()
	if catalog != nil && !catalog.IsWhole() {
		s.startProbe(w, catalog, pace{max(atLeisure.pause, w.WatchInterval), atLeisure.timesCost})
	}
	return catalog
}

// refreshCatalog binds datasets again, since one of their tables has changed, and then gives
// errCatalogReplaced. Meanwhile the old catalog goes on serving the other tables.
func (c *toolCall) refreshCatalog(ctx context.Context, views *roleViews, datasets []string) error {
	if ctx.Err() != nil {
		return c.timeout(ctx)
	}
	views.warehouse.suspect(datasets)
	attempt := c.service.startProbe(views.warehouse, views.catalog, atOnce)
	select {
	case <-attempt.done:
	case <-ctx.Done():
		return fault.New(fault.Unavailable, "%s", engine.TablesChanged().Summary)
	}
	if attempt.err != nil {
		return fault.New(fault.Unavailable, "%s", engine.Unavailable("").Summary)
	}
	return errCatalogReplaced
}

// startProbe returns an attempt to replace the outdated catalog, which is nil at
// first. The attempt runs apart from any call, so that a short timeout cannot starve it.
func (s *Service) startProbe(w *boundWarehouse, outdated *policy.Catalog, p pace) *probeAttempt {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.catalog.Load() != outdated {
		replaced := &probeAttempt{done: make(chan struct{})}
		close(replaced.done)
		return replaced
	}
	if w.lastAttempt != nil && w.lastAttempt.holdsOffAnother(p) {
		return w.lastAttempt
	}
	attempt := &probeAttempt{done: make(chan struct{}), started: time.Now()}
	suspects := slices.Collect(maps.Keys(w.suspects))
	w.lastAttempt = attempt
	clear(w.suspects)
	go func() {
		defer close(attempt.done)
		catalog, err := Probe(s.lifetime, s.policy, w.connection, w.Backend, outdated, suspects)
		if err == nil && w.catalog.Swap(catalog) != catalog {
			s.saved.Forget()
		}
		s.noteProbe(w, err)
		if err == nil {
			s.checkLogin(w)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		attempt.err, attempt.ended = err, time.Now()
		if err == nil && catalog == outdated && !catalog.HasUnchecked() {
			attempt.cost = attempt.ended.Sub(attempt.started)
		}
	}()
	return attempt
}
