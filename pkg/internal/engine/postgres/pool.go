package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/limits/admission"
	"warehouse-mcp/pkg/internal/observe/tracing"
)

const (
	// The gateway's own work takes its turn at the gate, under names that no key can have.
	catalogKey, pingKey = "\x00catalog", "\x00ping"
	// minConnectTime is how long a server has to accept a connection before it counts as down.
	minConnectTime = 2 * time.Second
	// serverFullPause is the time between attempts to connect to a server that takes no more connections.
	serverFullPause = 500 * time.Millisecond
	// spareLifetime is how often the connections beyond the pool's size are closed, if they are idle.
	spareLifetime = 3 * time.Second
)

const noConnectionInTime = "no connection to the warehouse came free in time; try again later"

func (ex exchange) slotKey() string {
	if ex.query != nil {
		return ex.query.Key
	}
	return catalogKey
}

// acquire takes a slot at the gate, and then a connection.
func (b *Backend) acquire(ctx context.Context, ex exchange) (conn *pgxpool.Conn, releaseSlot func(), err error) {
	if ctx.Err() != nil {
		return nil, nil, engine.Cancelled()
	}
	tracing.Connecting(ctx)
	releaseSlot = func() {}
	if !ex.noSlot {
		if releaseSlot, err = b.keySlots.Acquire(ctx, ex.slotKey()); err != nil {
			return nil, nil, acquireFailure(ctx, true, err)
		}
	}
	for {
		start := time.Now()
		if conn, err = b.pool.Acquire(ctx); err == nil {
			tracing.Connected(ctx)
			return conn, releaseSlot, nil
		}
		// A login whose connection limit leaves no room for spares has to wait for the connections that it has.
		full := stateOf(err) == tooManyConnections && b.pool.Stat().AcquiredConns() > 0
		if !full || ex.noSlot || closesWithin(ctx.Done(), serverFullPause) {
			releaseSlot()
			// A call that had no time left to connect must not mark the warehouse down.
			return nil, nil, acquireFailure(ctx, full || ctx.Err() != nil && time.Since(start) < minConnectTime, err)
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
		return &engine.Failure{Code: fault.Busy, Summary: noConnectionInTime}
	}
	if refused, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		err = refused.Unwrap() // the rest quotes the DSN
	}
	return engine.Unavailable(err.Error())
}

// Ping reports whether the database answers. If the pool is full and no query is answered meanwhile,
// it asks on one more connection, since a pool of long queries looks just like a frozen server.
func (b *Backend) Ping(ctx context.Context) error {
	const maxSlotWait = 200 * time.Millisecond
	wait, answers := maxSlotWait, b.answers.Load()
	if left := timeLeft(ctx); left > 0 {
		wait = min(wait, left/4)
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	if release, err := b.keySlots.Acquire(waiting, pingKey); err == nil {
		defer release()
	} else if b.answers.Load() != answers {
		return nil
	}
	err := b.transact(ctx, exchange{noSlot: true, send: func(*pgconn.Pipeline) {}, receive: func(*pgconn.Pipeline) error { return nil }})
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return engine.Unavailable("the server did not answer in time")
	case toFailure(err).Code == fault.Busy:
		return nil // it answered that the pool has all the connections that the login may have
	}
	return err
}

// Pool reports the use of the connections.
func (b *Backend) Pool() engine.PoolStats {
	stat := b.pool.Stat()
	return engine.PoolStats{InUse: int(stat.AcquiredConns()), Open: int(stat.TotalConns()), Max: b.size}
}

// closeIdleSpares keeps bringing the pool back to its size, until the backend is closed.
func (b *Backend) closeIdleSpares() {
	for !closesWithin(b.lifetime.Done(), spareLifetime) {
		b.runners.endIdle()
		excess := b.Pool().Open - b.size
		if excess <= 0 {
			continue
		}
		idle := b.pool.AcquireAllIdle(b.lifetime)
		spares := idle[:min(excess, len(idle))]
		for _, conn := range idle[len(spares):] {
			conn.Release()
		}
		ctx, cancel := context.WithTimeout(b.lifetime, connectTimeout)
		for _, conn := range spares {
			_ = conn.Hijack().Close(ctx) // it is closed even so
		}
		cancel()
	}
}
