package duckdb

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"warehouse-mcp/pkg/internal/backend"
	"warehouse-mcp/pkg/internal/fault"
)

var errClosed = errors.New("the connection is closed")

// pool starts children as calls need them, and keeps them for later calls.
type pool struct {
	options Options
	// slots holds a token for each call under way.
	slots chan struct{}

	mu      sync.Mutex
	workers map[*worker]struct{}
	// idle is a stack, so that the child with the warmest cache is used first.
	idle   []*worker
	closed bool
}

func newPool(options Options) *pool {
	return &pool{
		options: options,
		slots:   make(chan struct{}, options.MaxConnections),
		workers: map[*worker]struct{}{},
	}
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
	case ctx.Err() != nil:
		return reply{}, backend.Cancelled()
	case err == nil:
		return reply{}, answer.Failure
	case errors.Is(err, errDied) && !p.isClosed():
		return reply{}, &backend.Failure{
			Code: fault.TooExpensive,
			Summary: fmt.Sprintf("the engine stopped during the query, most likely at its memory limit of %d MB; "+
				"filter or aggregate earlier, and build smaller values", p.options.MemoryLimitMB),
		}
	default:
		return reply{}, backend.Unavailable(err.Error())
	}
}

// dispatch passes over children that died while idle, then starts a new one.
func (p *pool) dispatch(ctx context.Context, req request) (reply, error) {
	file, err := os.Stat(p.options.Path)
	p.dropStale(file)
	if err != nil {
		return reply{}, err
	}
	for w := p.takeIdle(); w != nil; w = p.takeIdle() {
		if !w.holds(file) { // it came free after dropStale
			p.discard(w)
			continue
		}
		if answer, err := p.use(ctx, w, req); !errors.Is(err, errNotReceived) || ctx.Err() != nil {
			return answer, err
		}
	}
	w, err := p.start(ctx, file)
	if err != nil {
		return reply{}, err
	}
	return p.use(ctx, w, req)
}

// use makes one call, then keeps the child if it is fit for another.
func (p *pool) use(ctx context.Context, w *worker, req request) (reply, error) {
	answer, err := w.call(ctx, req)
	if err != nil || answer.Spent {
		p.discard(w)
		return answer, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.idle = append(p.idle, w)
	}
	return answer, nil
}

func (p *pool) start(ctx context.Context, file os.FileInfo) (*worker, error) {
	w, err := p.spawn(file)
	if err != nil {
		return nil, err
	}
	answer, err := w.call(ctx, request{Op: opOpen, Options: p.options})
	if err == nil && answer.Failure == nil {
		return w, nil
	}
	p.discard(w)
	if err != nil {
		return nil, fmt.Errorf("the DuckDB process ended before it opened the file: %s", w.process.ProcessState)
	}
	return nil, errors.New(answer.Failure.Engine)
}

func (p *pool) spawn(file os.FileInfo) (*worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	}
	w, err := startWorker(file)
	if err != nil {
		return nil, fmt.Errorf("starting a DuckDB process: %w", err)
	}
	p.workers[w] = struct{}{}
	return w, nil
}

func (p *pool) takeIdle() *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	w := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return w
}

// dropStale ends the idle children that hold any file but the given one, which
// is nil when there is none.
func (p *pool) dropStale(file os.FileInfo) {
	var stale []*worker
	p.mu.Lock()
	p.idle = slices.DeleteFunc(p.idle, func(w *worker) bool {
		if w.holds(file) {
			return false
		}
		stale = append(stale, w)
		return true
	})
	p.mu.Unlock()
	for _, w := range stale {
		p.discard(w)
	}
}

func (p *pool) discard(w *worker) {
	w.kill()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.workers, w)
}

func (p *pool) stats() backend.PoolStats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return backend.PoolStats{InUse: len(p.slots), Open: len(p.workers), Max: cap(p.slots)}
}

func (p *pool) isClosed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closed
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed, p.idle = true, nil
	workers := slices.Collect(maps.Keys(p.workers))
	p.mu.Unlock()
	for _, w := range workers {
		p.discard(w)
	}
}
