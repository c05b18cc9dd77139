package sqlite

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"warehouse-mcp/pkg/internal/backend"
	"warehouse-mcp/pkg/internal/fault"
)

var errClosed = errors.New("the connection is closed")

// pool starts children as calls need them, and keeps them for later calls.
type pool struct {
	path string
	// slots holds a token for each call under way.
	slots chan struct{}

	mu      sync.Mutex
	workers map[*worker]struct{}
	// idle is a stack, so that the child with the warmest cache is used first.
	idle   []*worker
	closed bool
}

func newPool(path string, size int) *pool {
	return &pool{path: path, slots: make(chan struct{}, size), workers: map[*worker]struct{}{}}
}

// call has a child answer req. Its error is a *backend.Failure.
func (p *pool) call(ctx context.Context, req request) (reply, error) {
	if ctx.Err() != nil {
		return reply{}, backend.Cancelled()
	}
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return reply{}, &backend.Failure{Code: fault.Busy, Summary: "no connection came free in time; try again"}
	}
	answer, err := p.dispatch(ctx, req)
	switch {
	case err == nil && answer.Failure == nil:
		return answer, nil
	case err == nil:
		return reply{}, answer.Failure
	case ctx.Err() != nil:
		return reply{}, backend.Cancelled()
	default:
		return reply{}, backend.Unavailable(err.Error())
	}
}

// dispatch passes over children that died while idle.
func (p *pool) dispatch(ctx context.Context, req request) (reply, error) {
	for {
		w, fresh, err := p.take()
		if err != nil {
			return reply{}, err
		}
		answer, err := w.call(ctx, req)
		// Only its end makes a child give back the memory of a query that hit a limit.
		p.release(w, err == nil && (answer.Failure == nil || answer.Failure.Code != fault.TooExpensive))
		if fresh || !errors.Is(err, errNotReceived) {
			return answer, err
		}
	}
}

func (p *pool) take() (w *worker, fresh bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, false, errClosed
	}
	if last := len(p.idle) - 1; last >= 0 {
		w, p.idle = p.idle[last], p.idle[:last]
		return w, false, nil
	}
	if w, err = startWorker(p.path); err != nil {
		return nil, false, fmt.Errorf("starting a SQLite process: %w", err)
	}
	p.workers[w] = struct{}{}
	return w, true, nil
}

func (p *pool) release(w *worker, keep bool) {
	if !keep {
		w.kill()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if keep && !p.closed {
		p.idle = append(p.idle, w)
	} else {
		delete(p.workers, w)
	}
}

func (p *pool) stats() backend.PoolStats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return backend.PoolStats{InUse: len(p.slots), Open: len(p.workers), Max: cap(p.slots)}
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed, p.idle = true, nil
	workers := slices.Collect(maps.Keys(p.workers))
	p.mu.Unlock()
	for _, w := range workers {
		p.release(w, false)
	}
}
