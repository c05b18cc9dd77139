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
	"warehouse-mcp/pkg/internal/observe/tracing"
)

var (
	errClosed      = errors.New("the connection is closed")
	errOverwritten = errors.New("the database file was overwritten during the call; rename a new file over it instead")
)

// pool is a connection pool of child processes. It starts them as calls need them, and keeps them for later calls.
type pool struct {
	engine  Engine
	options Options
	// size leaves out the spares. The gate in front of the pool decides when those are used.
	size int
	// slots is a semaphore, with a token for each call under way.
	slots chan struct{}
	memos memos

	mu      sync.Mutex
	workers map[*Worker]struct{}
	// idle is a stack, so that the child with the warmest cache is used first.
	idle []*Worker
	// lastOpened is what the latest child opened. It is nil if that failed.
	lastOpened *fileVersion
	closed     bool
}

// call has a child answer req. Its error is an *engine.Failure.
func (p *pool) call(ctx context.Context, req Request) (Reply, error) {
	if ctx.Err() != nil {
		return Reply{}, engine.Cancelled()
	}
	tracing.Connecting(ctx)
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return Reply{}, &engine.Failure{Code: fault.Busy, Summary: "no connection came free in time; try again"}
	}
	if failure := p.checkFile(); failure != nil {
		return Reply{}, failure
	}
	reply, err := p.dispatch(ctx, req)
	if failure := p.checkFile(); failure != nil {
		return Reply{}, failure
	}
	switch {
	case err == nil && reply.Failure == nil:
		return reply, nil
	case ctx.Err() != nil:
		return Reply{}, engine.Cancelled()
	case err == nil:
		reply.Failure.OutOfRoom = reply.Failure.Code == fault.TooExpensive
		return Reply{}, reply.Failure
	case errors.Is(err, errDied) && !p.isClosed():
		return Reply{}, p.crashFailure()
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

// crashFailure blames the query for a child's death. The next call gets a new child, so the warehouse must not be
// marked down for every other caller.
func (p *pool) crashFailure() *engine.Failure {
	cause := "for want of memory"
	if p.options.MemoryLimitMB > 0 {
		cause = fmt.Sprintf("at its memory limit of %d MB", p.options.MemoryLimitMB)
	}
	return &engine.Failure{
		Code: fault.TooExpensive, OutOfRoom: true,
		Summary: "the engine stopped during the query, most likely " + cause + "; filter or aggregate earlier, and build smaller values",
	}
}

// retryWindow is how soon a reused child must fail for the query to be retried.
const retryWindow = 3 * time.Second

// shouldRetryOnFreshChild reports whether a reused child's failure may not be this query's fault: an earlier caller's
// query may have left it with little memory.
func shouldRetryOnFreshChild(w *Worker, reply Reply, err error, elapsed time.Duration) bool {
	exhausted := reply.MustReplace && reply.Failure != nil
	crashed := errors.Is(err, errDied) && !w.wasKilled()
	return (exhausted || crashed) && elapsed < retryWindow
}

// dispatch sends req to an idle child, skipping those that died while idle, or else to a new one.
func (p *pool) dispatch(ctx context.Context, req Request) (Reply, error) {
	current, err := p.currentVersion()
	p.dropStale(current)
	if err != nil {
		return Reply{}, err
	}
	for w := p.takeIdle(); w != nil; w = p.takeIdle() {
		if !w.opened.equal(current) { // it became idle after dropStale
			p.discard(w)
			continue
		}
		began := time.Now()
		reply, err := p.use(ctx, w, req)
		if ctx.Err() != nil {
			return reply, err
		}
		if shouldRetryOnFreshChild(w, reply, err, time.Since(began)) {
			break
		}
		if !errors.Is(err, errNotReceived) {
			return reply, err
		}
	}
	w, err := p.start(ctx, current)
	if err != nil {
		return Reply{}, err
	}
	return p.use(ctx, w, req)
}

// use makes one call, then returns the child to the pool unless it must be replaced.
func (p *pool) use(ctx context.Context, w *Worker, req Request) (Reply, error) {
	tracing.Connected(ctx)
	req.Memos = p.memos.newTo(w)
	reply, err := w.call(ctx, req, p.engine.InterruptGrace)
	p.memos.add(w, reply.Memos)
	isOpen := func(place int) bool { return !slices.Contains(reply.Unopened, p.options.DatabaseFiles()[place]) }
	if now, _ := p.currentVersion(); now.overwrittenSince(w.opened, isOpen) {
		reply, err = Reply{}, errOverwritten
	}
	if err != nil || reply.MustReplace {
		p.discard(w)
		return reply, err
	}
	p.putIdle(w, req.Op == OpRun && !req.Query.Trial)
	return reply, nil
}

// start spawns a child, and has it open the file.
func (p *pool) start(ctx context.Context, current fileVersion) (*Worker, error) {
	w, err := p.spawn(current)
	if err != nil {
		return nil, err
	}
	reply, err := w.call(ctx, Request{Op: opStart, Options: p.options}, p.engine.InterruptGrace)
	if isOpen := err == nil && reply.Failure == nil; isOpen || ctx.Err() == nil {
		p.noteStart(w, isOpen)
	}
	if w.isOpen {
		return w, nil
	}
	p.discard(w)
	if err != nil {
		return nil, fmt.Errorf("the %s process ended before it opened the file: %s", p.engine.Name, w.Cmd.ProcessState)
	}
	return nil, errors.New(reply.Failure.Engine)
}

func (p *pool) noteStart(w *Worker, isOpen bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.isOpen, p.lastOpened = isOpen, nil; isOpen {
		p.lastOpened = &w.opened
	}
}

func (p *pool) spawn(current fileVersion) (*Worker, error) {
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

// dropStale ends the idle children that opened an older version of the file.
func (p *pool) dropStale(current fileVersion) {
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
	return engine.PoolStats{InUse: len(p.slots), Open: len(p.workers), Max: p.size}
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
