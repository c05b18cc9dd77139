package query

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/limits/admission"
	"warehouse-mcp/pkg/internal/observe/telemetry"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

const healthPingTimeout = 2 * time.Second

// Warehouse is one connection's engine. It outlives a reload that leaves its settings alone.
type Warehouse struct {
	Dialect dialect.Dialect
	Backend engine.Backend
	// gate shares the connection pool fairly among keys.
	gate *admission.Gate
	// parserQueue bounds the long SQL that is being parsed.
	parserQueue *semaphore.Weighted
	// up is the outcome of the latest query or ping.
	up atomic.Bool
}

// NewWarehouse pairs an engine's dialect with its backend.
func NewWarehouse(d dialect.Dialect, b engine.Backend) *Warehouse {
	return &Warehouse{Dialect: d, Backend: b, gate: admission.NewGate(b.Pool().Max), parserQueue: semaphore.NewWeighted(longSQLBytesAtOnce)}
}

// Inherit takes over what previous knows of each warehouse whose views are the
// same, and Connect then leaves that one out. So a change of keys needs no
// warehouse. Call it before the service serves. Its error is a config.Problems.
func (s *Service) Inherit(previous *Service) error {
	if !s.options.Config.SameViews(previous.options.Config) {
		return nil
	}
	for _, connection := range s.options.Config.Connections {
		w, old := s.warehouses[connection.Name], previous.warehouses[connection.Name]
		w.inherited = old != nil && old.Warehouse == w.Warehouse
		if !w.inherited {
			continue
		}
		if catalog := old.catalog.Load(); catalog != nil && w.catalog.CompareAndSwap(nil, catalog) {
			if err := s.policy.CheckKeys(catalog); err != nil {
				return err
			}
		}
	}
	return nil
}

// Connect checks the configuration against each warehouse. It returns the
// mistakes found, as a config.Problems, and why any warehouse did not answer.
// Such a warehouse is tried again when a call needs it.
func (s *Service) Connect(ctx context.Context) (down map[string]string, err error) {
	attempts := map[string]*bindAttempt{}
	for name, w := range s.warehouses {
		if !w.inherited {
			attempts[name] = s.startBind(w, nil)
		}
	}
	down = map[string]string{}
	var problems config.Problems
	for _, connection := range s.options.Config.Connections {
		name, attempt := connection.Name, attempts[connection.Name]
		if attempt == nil {
			continue
		}
		select {
		case <-attempt.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if found, ok := errors.AsType[config.Problems](attempt.err); ok {
			problems = append(problems, found...)
		} else if attempt.err != nil {
			down[name] = engine.OperatorText(attempt.err)
		}
	}
	if len(problems) > 0 {
		return down, problems
	}
	return down, nil
}

// Connections reports each connection's state. One that is in use is judged by
// its latest call, since a ping would have to queue behind the others.
func (s *Service) Connections() []telemetry.ConnectionState {
	states := make([]telemetry.ConnectionState, len(s.options.Config.Connections))
	var pings sync.WaitGroup
	for i, connection := range s.options.Config.Connections {
		w := s.warehouses[connection.Name]
		pings.Go(func() {
			pool := w.Backend.Pool()
			if w.catalog.Load() == nil {
				s.startBind(w, nil)
			} else if pool.InUse == 0 {
				w.up.Store(ping(s.lifetime, w.Backend, healthPingTimeout) == nil)
			}
			up := w.up.Load() && w.catalog.Load() != nil
			states[i] = telemetry.ConnectionState{Name: w.name, Up: up, InUse: pool.InUse, Open: pool.Open, Max: pool.Max}
		})
	}
	pings.Wait()
	return states
}
