package child

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
)

var (
	errClosed      = errors.New("the connection is closed")
	errOverwritten = errors.New("the database file was overwritten during the call; rename a new file over it instead")
)

// pool starts children as calls need them, and keeps them for later calls.
type pool struct {
	engine  Engine
	options Options
	// slots holds a token for each call under way.
	slots chan struct{}

	mu      sync.Mutex
	workers map[*Worker]struct{}
	// idle is a stack, so that the child with the warmest cache is used first.
	idle   []*Worker
	closed bool
}

// call has a child answer req. Its error is a *engine.Failure.
func (p *pool) call(ctx context.Context, req Request) (Reply, error) {
	if ctx.Err() != nil {
		return Reply{}, engine.Cancelled()
	}
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return Reply{}, &engine.Failure{Code: fault.Busy, Summary: "no connection came free in time; try again"}
	}
	if failure := p.checkFile(); failure != nil {
		return Reply{}, failure
	}
	answer, err := p.dispatch(ctx, req)
	if failure := p.checkFile(); failure != nil {
		return Reply{}, failure
	}
	switch {
	case err == nil && answer.Failure == nil:
		return answer, nil
	case ctx.Err() != nil:
		return Reply{}, engine.Cancelled()
	case err == nil:
		answer.Failure.OutOfRoom = answer.Failure.Code == fault.TooExpensive
		return Reply{}, answer.Failure
	case errors.Is(err, errDied) && !p.isClosed():
		return Reply{}, p.death()
	default:
		return Reply{}, engine.Unavailable(err.Error())
	}
}

func (p *pool) checkFile() *engine.Failure {
	if p.engine.CheckFile == nil {
		return nil
	}
	return p.engine.CheckFile(p.options.Path)
}

// death blames the query. The next call gets a new child, so the connection
// must not be marked down for every other caller.
func (p *pool) death() *engine.Failure {
	cause := "for want of memory"
	if p.options.MemoryLimitMB > 0 {
		cause = fmt.Sprintf("at its memory limit of %d MB", p.options.MemoryLimitMB)
	}
	return &engine.Failure{
		Code: fault.TooExpensive, OutOfRoom: true,
		Summary: "the engine stopped during the query, most likely " + cause + "; filter or aggregate earlier, and build smaller values",
	}
}

// wornWithin is how soon a used child must give out for the query to get a new
// one. Another caller's query may have left it with little memory.
const wornWithin = 3 * time.Second

// dispatch passes over children that died while idle, then starts a new one.
func (p *pool) dispatch(ctx context.Context, req Request) (Reply, error) {
	current, err := p.currentVersion()
	p.dropStale(current)
	if err != nil {
		return Reply{}, err
	}
	for w := p.takeIdle(); w != nil; w = p.takeIdle() {
		if !w.opened.equal(current) { // it came free after dropStale
			p.discard(w)
			continue
		}
		began := time.Now()
		answer, err := p.use(ctx, w, req)
		if ctx.Err() != nil {
			return answer, err
		}
		if gaveOut := answer.Spent && answer.Failure != nil || errors.Is(err, errDied) && !w.wasKilled(); gaveOut && time.Since(began) < wornWithin {
			break
		}
		if !errors.Is(err, errNotReceived) {
			return answer, err
		}
	}
	w, err := p.start(ctx, current)
	if err != nil {
		return Reply{}, err
	}
	return p.use(ctx, w, req)
}

// use makes one call, then keeps the child if it is fit for another.
func (p *pool) use(ctx context.Context, w *Worker, req Request) (Reply, error) {
	answer, err := w.call(ctx, req, p.engine.InterruptGrace)
	if now, _ := p.currentVersion(); now.overwrittenSince(w.opened) {
		answer, err = Reply{}, errOverwritten
	}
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

func (p *pool) start(ctx context.Context, current version) (*Worker, error) {
	w, err := p.spawn(current)
	if err != nil {
		return nil, err
	}
	answer, err := w.call(ctx, Request{Op: opStart, Options: p.options}, p.engine.InterruptGrace)
	if err == nil && answer.Failure == nil {
		return w, nil
	}
	p.discard(w)
	if err != nil {
		return nil, fmt.Errorf("the %s process ended before it opened the file: %s", p.engine.Name, w.Process.ProcessState)
	}
	return nil, errors.New(answer.Failure.Engine)
}

func (p *pool) spawn(current version) (*Worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	}
	w, err := startWorker(p.engine, current)
	if err != nil {
		return nil, fmt.Errorf("starting a %s process: %w", p.engine.Name, err)
	}
	p.workers[w] = struct{}{}
	return w, nil
}

func (p *pool) takeIdle() *Worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	w := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return w
}

// dropStale ends the idle children that hold any version but the current one.
func (p *pool) dropStale(current version) {
	var stale []*Worker
	p.mu.Lock()
	p.idle = slices.DeleteFunc(p.idle, func(w *Worker) bool {
		if w.opened.equal(current) {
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

func (p *pool) discard(w *Worker) {
	w.kill()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.workers, w)
}

// Idle lists the children that wait for a call.
func (p *pool) Idle() []*Worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.idle)
}

// Pool implements engine.Backend.
func (p *pool) Pool() engine.PoolStats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return engine.PoolStats{InUse: len(p.slots), Open: len(p.workers), Max: cap(p.slots)}
}

func (p *pool) isClosed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closed
}

// Close ends every child, and with it any query under way.
func (p *pool) Close() {
	p.mu.Lock()
	p.closed, p.idle = true, nil
	workers := slices.Collect(maps.Keys(p.workers))
	p.mu.Unlock()
	for _, w := range workers {
		p.discard(w)
	}
}
