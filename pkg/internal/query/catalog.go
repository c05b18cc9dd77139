package query

import (
	"context"
	"errors"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/policy"
)

const (
	bindTimeout = 10 * time.Minute
	// rebindPause keeps callers from hammering a warehouse that is down.
	rebindPause = time.Second
	// maxTries bounds how often one call starts, while its tables keep changing.
	maxTries = 3
)

// errRebound makes a call start again, on the views of tables that have changed.
var errRebound = errors.New("the datasets were bound again")

// attempt is one try at binding, which all waiting calls share.
type attempt struct {
	done  chan struct{}
	err   error
	ended time.Time
}

// catalogOf returns a connection's views, and binds them first if it must.
func (s *Service) catalogOf(ctx context.Context, l *link) (*policy.Catalog, error) {
	if catalog := l.catalog.Load(); catalog != nil {
		return catalog, nil
	}
	select {
	case <-s.tryBind(l, nil).done:
	case <-ctx.Done():
	}
	if catalog := l.catalog.Load(); catalog != nil {
		return catalog, nil
	}
	return nil, fault.New(fault.Unavailable, "%s", engine.Unavailable("").Summary)
}

// rebind replaces the session's catalog, one of whose tables has changed, and
// then gives errRebound. If it cannot, the old catalog serves the other tables.
func (s *session) rebind(ctx context.Context) error {
	if ctx.Err() != nil {
		return s.timeout(ctx)
	}
	try := s.tryBind(s.link, s.catalog)
	select {
	case <-try.done:
	case <-ctx.Done():
		return fault.New(fault.Unavailable, "%s", engine.TablesChanged().Summary)
	}
	if try.err == nil {
		return errRebound
	}
	if _, ok := errors.AsType[config.Problems](try.err); !ok {
		return fault.New(fault.Unavailable, "%s", engine.Unavailable("").Summary)
	}
	return fault.New(fault.Unavailable, "a table has changed and no longer fits the gateway's configuration; its operator can find the cause in the log")
}

// tryBind starts an attempt to replace the outdated catalog, which is nil at
// first, unless one is under way, has only just failed or has replaced it.
// It runs apart from any call, so that a short time-out cannot starve it.
func (s *Service) tryBind(l *link, outdated *policy.Catalog) *attempt {
	l.mu.Lock()
	defer l.mu.Unlock()
	try := &attempt{done: make(chan struct{})}
	if l.catalog.Load() != outdated {
		close(try.done)
		return try
	}
	previous := l.attempt
	if previous != nil && (previous.ended.IsZero() || previous.err != nil && time.Since(previous.ended) < rebindPause) {
		return previous
	}
	l.attempt = try
	go func() {
		defer close(try.done)
		err := s.bind(l)
		// The first attempt is Connect's to report, unless Connect left it out.
		if previous != nil || l.unchanged {
			s.logBind(l, outdated != nil, previous, err)
		}
		// A rejected configuration must not mark the warehouse down: it may serve another.
		if err == nil {
			l.up.Store(true)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		try.err, try.ended = err, time.Now()
	}()
	return try
}

func (s *Service) bind(l *link) error {
	if err := l.ping(s.life, firstContactTimeout); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(s.life, bindTimeout)
	defer cancel()
	catalog, err := s.policy.Bind(ctx, l.name, l.Backend)
	if err == nil {
		l.catalog.Store(catalog)
	}
	return err
}

// logBind tells the operator of a change of tables, and of each failure once.
func (s *Service) logBind(l *link, tablesChanged bool, previous *attempt, err error) {
	repeated := err != nil && previous != nil && previous.err != nil && operatorText(err) == operatorText(previous.err)
	switch log := s.options.Log.With("connection", l.name); {
	case repeated || s.life.Err() != nil:
	case err != nil && tablesChanged:
		log.Error("a table has changed, and its datasets cannot be used", "error", operatorText(err))
	case err != nil:
		log.Error("a connection cannot be used", "error", operatorText(err))
	case tablesChanged:
		log.Info("a table has changed, and the configuration still fits it")
	}
}
