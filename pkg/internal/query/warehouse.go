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
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

const (
	pingTimeout = 2 * time.Second
	// firstContactTimeout is how long a silent warehouse can hold up the start.
	firstContactTimeout = 10 * time.Second
)

// Warehouse is one engine, and the gate to its connections.
type Warehouse struct {
	Dialect dialect.Dialect
	Backend engine.Backend
	gate    *admission.Gate
	parsing *semaphore.Weighted
	up      atomic.Bool
}

// NewWarehouse pairs an engine's dialect with its backend.
func NewWarehouse(d dialect.Dialect, b engine.Backend) *Warehouse {
	return &Warehouse{Dialect: d, Backend: b, gate: admission.NewGate(b.Pool().Max), parsing: semaphore.NewWeighted(longSQLBytesAtOnce)}
}

// link is a warehouse under one configuration.
type link struct {
	*Warehouse
	name    string
	catalog atomic.Pointer[policy.Catalog]
	// unchanged says that the configuration before had the same views on it.
	unchanged bool

	mu      sync.Mutex
	attempt *attempt
}

// Inherit takes over what previous knows of each warehouse whose views are the
// same, and Connect then leaves that one out. So a change of keys needs no
// warehouse. Call it before the service serves. Its error is a config.Problems.
func (s *Service) Inherit(previous *Service) error {
	if !s.options.Config.SameViews(previous.options.Config) {
		return nil
	}
	for _, connection := range s.options.Config.Connections {
		l, old := s.links[connection.Name], previous.links[connection.Name]
		if l.unchanged = old != nil && old.Warehouse == l.Warehouse; !l.unchanged {
			continue
		}
		if catalog := old.catalog.Load(); catalog != nil && l.catalog.CompareAndSwap(nil, catalog) {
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
	attempts := map[string]*attempt{}
	for name, l := range s.links {
		if !l.unchanged {
			attempts[name] = s.tryBind(l, nil)
		}
	}
	down = map[string]string{}
	var problems config.Problems
	for _, connection := range s.options.Config.Connections {
		name, try := connection.Name, attempts[connection.Name]
		if try == nil {
			continue
		}
		select {
		case <-try.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if found, ok := errors.AsType[config.Problems](try.err); ok {
			problems = append(problems, found...)
		} else if try.err != nil {
			down[name] = operatorText(try.err)
		}
	}
	if len(problems) > 0 {
		return down, problems
	}
	return down, nil
}

func (w *Warehouse) ping(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := w.Backend.Ping(ctx)
	if err != nil && ctx.Err() != nil {
		return engine.Unavailable("no answer within " + timeout.String())
	}
	return err
}

func operatorText(err error) string {
	if failure, ok := errors.AsType[*engine.Failure](err); ok && failure.Engine != "" {
		return failure.Engine
	}
	return err.Error()
}

// Connections reports each connection's state. One that is in use is judged by
// its latest call, since a ping would have to queue behind the others.
func (s *Service) Connections() []telemetry.ConnectionState {
	states := make([]telemetry.ConnectionState, len(s.options.Config.Connections))
	var pings sync.WaitGroup
	for i, connection := range s.options.Config.Connections {
		l := s.links[connection.Name]
		pings.Go(func() {
			pool := l.Backend.Pool()
			if l.catalog.Load() == nil {
				s.tryBind(l, nil)
			} else if pool.InUse == 0 {
				l.up.Store(l.ping(s.life, pingTimeout) == nil)
			}
			states[i] = telemetry.ConnectionState{Name: l.name, Up: l.up.Load() && l.catalog.Load() != nil, InUse: pool.InUse, Open: pool.Open, Max: pool.Max}
		})
	}
	pings.Wait()
	return states
}
