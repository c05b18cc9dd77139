package mysql

import (
	"context"
	"errors"
	"fmt"
	"time"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/limits/admission"
	"warehouse-mcp/pkg/internal/observe/tracing"
	"warehouse-mcp/pkg/internal/sql/schema"
)

const (
	// The gateway's own work takes its turn at the gate, under names that no key can have.
	catalogKey, pingKey = "\x00catalog", "\x00ping"
	// minConnectTime is how long a server has to accept a connection before it counts as down.
	minConnectTime = 2 * time.Second
	// serverFullPause is the time between attempts to connect to a server that takes no more connections.
	serverFullPause = 100 * time.Millisecond
	// deadConnectionWindow is how soon a connection that was already dead must fail. A later
	// failure may be the query's own doing, and is not retried.
	deadConnectionWindow = time.Second
)

// exchange is one call's use of a connection.
type exchange struct {
	// key takes a slot at the gate, unless noSlot is set.
	key    string
	noSlot bool
	// tables stay locked and as they are described while work runs.
	tables []*schema.Table
	// work may be called a second time, on another connection, if the server has not answered the first.
	work func(*conn) error
}

// readCatalog runs work of the gateway's own.
func (b *Backend) readCatalog(ctx context.Context, work func(*conn) error) error {
	if failure := b.perform(ctx, exchange{key: catalogKey, work: work}); failure != nil {
		return failure
	}
	return nil
}

// perform returns when ctx ends, but keeps the key's slot until the work has ended in the server.
func (b *Backend) perform(ctx context.Context, ex exchange) *engine.Failure {
	if ctx.Err() != nil {
		return engine.Cancelled()
	}
	tracing.Connecting(ctx)
	releaseSlot := func() {}
	if !ex.noSlot {
		var err error
		if releaseSlot, err = b.keySlots.Acquire(ctx, ex.key); err != nil {
			return acquireFailure(ctx, true, err)
		}
	}
	for retried := false; ; retried = true {
		c, isNew, failure := b.acquire(ctx, ex)
		if failure != nil {
			releaseSlot()
			return failure
		}
		start := time.Now()
		err := b.attempt(ctx, c, ex)
		wasDead := err != nil && !c.answered && !c.driver.IsValid() && ctx.Err() == nil && time.Since(start) <= deadConnectionWindow
		if wasDead && !isNew && !retried {
			b.pool.put(c)
			b.pool.closeAllIdle() // the server has restarted, so they are dead too
			continue
		}
		failure = diagnose(ctx, c, err, time.Since(start))
		// A connection that the network has cut may live on in the server.
		if wasCut := err != nil && c.socket.err != nil && numberOf(err) == 0; c.stillRunning || wasCut {
			b.abandon(c, releaseSlot)
			return failure
		}
		if c.answered {
			b.answers.Add(1)
		}
		b.pool.put(c)
		releaseSlot()
		return failure
	}
}

// attempt leaves in c whether it can be used again.
func (b *Backend) attempt(ctx context.Context, c *conn, ex exchange) (err error) {
	c.answered = false
	stop := context.AfterFunc(ctx, c.interrupt)
	defer func() {
		cause := recover()
		if cause != nil { // its value may hold data
			err = &engine.Failure{Code: fault.Internal, Summary: fmt.Sprintf("the gateway could not read the warehouse's answer (%T)", cause)}
		}
		if !stop() {
			err, c.stillRunning = engine.Cancelled(), true
		}
		c.stillRunning = c.stillRunning || cause != nil || c.socket.exceeded
	}()
	if err = c.limitTime(ctx); err == nil {
		err = b.holdTables(c, ex.tables)
	}
	if err == nil {
		err = b.blameTables(c, ex.tables, ex.work(c))
	}
	// An error may have ended the transaction, and with it the locks.
	if !c.stillRunning && (err != nil || c.lease.hasRunOut(time.Now())) {
		_ = c.endLease() // or else the connection is closed
	}
	return err
}

func (b *Backend) acquire(ctx context.Context, ex exchange) (c *conn, isNew bool, failure *engine.Failure) {
	for {
		start := time.Now()
		c, isNew, err := b.pool.get(ctx, ex.tables)
		if err == nil {
			tracing.Connected(ctx)
			return c, isNew, nil
		}
		// A login whose connection limit leaves no room for spares has to wait for the connections that it has.
		full := isServerFull(err) && b.pool.stats().Open > 0
		if !full || ex.noSlot || closesWithin(ctx.Done(), serverFullPause) {
			// A call that had no time left to connect must not mark the warehouse down.
			return nil, false, acquireFailure(ctx, full || ctx.Err() != nil && time.Since(start) < minConnectTime, err)
		}
	}
}

func acquireFailure(ctx context.Context, busy bool, err error) *engine.Failure {
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return engine.Cancelled()
	case errors.Is(err, admission.ErrStuck):
		return &engine.Failure{Code: fault.Busy, Summary: err.Error()}
	case busy:
		return &engine.Failure{Code: fault.Busy, Summary: "no connection to the warehouse came free in time; try again later"}
	}
	return engine.Unavailable(engineText(err))
}

// Ping reports whether the server answers. If the pool is full and no query is answered meanwhile,
// it asks on one more connection, since a pool of long queries looks just like a frozen server.
func (b *Backend) Ping(ctx context.Context) error {
	wait, answers := 200*time.Millisecond, b.answers.Load()
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/4)
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	if release, err := b.keySlots.Acquire(waiting, pingKey); err == nil {
		defer release()
	} else if b.answers.Load() != answers {
		return nil
	}
	failure := b.perform(ctx, exchange{noSlot: true, work: func(c *conn) error { return c.exec("DO 0") }})
	switch {
	case failure == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return engine.Unavailable("the server did not answer in time")
	case failure.Code == fault.Busy:
		return nil // it answered that the pool has all the connections that the login may have
	}
	return failure
}
