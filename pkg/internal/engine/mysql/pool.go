package mysql

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	mysqldriver "github.com/go-sql-driver/mysql"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/schema"
)

const (
	// spareLifetime is how often the connections beyond the pool's size are closed, if they are idle.
	spareLifetime = 3 * time.Second
	// maxIdleTime is short enough that no network forgets a connection in silence.
	maxIdleTime = 30 * time.Second
)

var errClosed = errors.New("the connections to the warehouse have been closed")

// pool keeps idle connections, and opens one whenever it has none. Backend.keySlots bounds their number.
type pool struct {
	config *mysqldriver.Config
	// size is the number that are kept.
	size int
	// handshakes has an entry for each connection that is being opened.
	handshakes chan struct{}

	mu sync.Mutex
	// idle has the last used at its end.
	idle   []*conn
	inUse  int
	closed bool
	// leaseTimer is set while an idle connection may have a lease.
	leaseTimer *time.Timer
}

func newPool(config *mysqldriver.Config, size int) *pool {
	const forPingAndKill = 2
	return &pool{config: config, size: size, handshakes: make(chan struct{}, engine.WithSpares(size)+forPingAndKill)}
}

// get prefers a connection that has those tables locked. isNew is set if it was opened for this call.
func (p *pool) get(ctx context.Context, tables []*schema.Table) (c *conn, isNew bool, err error) {
	if c, err = p.takeIdle(tables); err != nil {
		return nil, false, err
	} else if c != nil {
		c.rollback.Wait()
		return c, false, nil
	}
	c, err = p.open(ctx)
	return c, true, err
}

// open returns when ctx ends, but finishes the handshake and keeps the connection. A server
// blocks a host whose handshakes keep breaking off, which callers who hang up could bring about.
func (p *pool) open(ctx context.Context) (*conn, error) {
	type outcome struct {
		conn *conn
		err  error
	}
	select {
	case p.handshakes <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	outcomes := make(chan outcome)
	go func() {
		var o outcome
		o.err = fault.Contain(func() (err error) {
			o.conn, err = connect(p.config)
			return err
		})
		if <-p.handshakes; o.err == nil {
			p.mu.Lock()
			p.inUse++
			p.mu.Unlock()
		}
		select {
		case outcomes <- o:
		case <-ctx.Done():
			if o.err == nil {
				p.put(o.conn)
			}
		}
	}()
	select {
	case o := <-outcomes:
		return o.conn, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *pool) takeIdle(tables []*schema.Table) (*conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	}
	if len(p.idle) == 0 {
		return nil, nil
	}
	best, now := len(p.idle)-1, time.Now()
	for i, c := range slices.Backward(p.idle) {
		if c.lease.covers(tables, now) {
			best = i
			break
		}
		if p.idle[best].lease.isHeld() && !c.lease.isHeld() {
			best = i
		}
	}
	c := p.idle[best]
	p.idle = slices.Delete(p.idle, best, best+1)
	p.inUse++
	return c, nil
}

// put takes a connection back, or closes it.
func (p *pool) put(c *conn) {
	keep := !c.spoiled && c.driver.IsValid()
	c.idleSince = time.Now()
	p.mu.Lock()
	p.inUse--
	if keep = keep && !p.closed; keep {
		p.idle = append(p.idle, c)
		if c.lease.isHeld() && p.leaseTimer == nil {
			p.leaseTimer = time.AfterFunc(leaseCheckInterval, p.endLeases)
		}
	}
	p.mu.Unlock()
	if !keep {
		c.close()
	}
}

// endLeases frees the tables of each idle connection whose lease has run out.
func (p *pool) endLeases() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.leaseTimer = nil
	now := time.Now()
	for _, c := range p.idle {
		switch {
		case c.lease.hasRunOut(now):
			c.endLeaseInBackground()
		case c.lease.isHeld() && p.leaseTimer == nil:
			p.leaseTimer = time.AfterFunc(leaseCheckInterval, p.endLeases)
		}
	}
}

// closeIdle closes the idle connections that are chosen, oldest first. open counts those that are left.
func (p *pool) closeIdle(chosen func(c *conn, open int) bool) {
	var unwanted []*conn
	p.mu.Lock()
	open := p.inUse + len(p.idle)
	p.idle = slices.DeleteFunc(p.idle, func(c *conn) bool {
		if !chosen(c, open-len(unwanted)) {
			return false
		}
		unwanted = append(unwanted, c)
		return true
	})
	p.mu.Unlock()
	for _, c := range unwanted {
		c.rollback.Wait()
		c.close()
	}
}

func (p *pool) closeAllIdle() { p.closeIdle(func(*conn, int) bool { return true }) }

// keepTidy closes idle spares, and connections that have been idle for long, until lifetime ends.
func (p *pool) keepTidy(lifetime context.Context) {
	for !closesWithin(lifetime.Done(), spareLifetime) {
		p.closeIdle(func(c *conn, open int) bool { return open > p.size || time.Since(c.idleSince) > maxIdleTime })
	}
}

func (p *pool) stats() engine.PoolStats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return engine.PoolStats{InUse: p.inUse, Open: p.inUse + len(p.idle), Max: p.size}
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.closeAllIdle()
}

func closesWithin(channel <-chan struct{}, wait time.Duration) bool {
	select {
	case <-channel:
		return true
	case <-time.After(wait):
		return false
	}
}
