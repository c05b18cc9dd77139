package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
)

// exchange is the part of a transaction that differs between calls. Both
// functions may be called a second time, on another connection.
type exchange struct {
	// setup holds statements to run first, whose results are of no interest.
	setup []string
	// check ends the transaction before send's statements if a table has changed.
	check   tableCheck
	send    func(*pgconn.Pipeline)
	receive func(*pgconn.Pipeline) error
	// callerKey is set by Run, and by nothing else. receive may then still be running after transact has failed, so
	// do not read what it writes in that case.
	callerKey *string
}

// outcome is how one attempt at an exchange ended.
type outcome struct {
	err error
	// began is set once the server has begun the transaction.
	began          bool
	connectionLost bool
}

// deadConnectionWindow is how soon a connection that was already dead must fail. A later
// failure may be the query's own doing, and is not retried.
const deadConnectionWindow = time.Second

// connectionWasDead reports whether the attempt failed on a connection that had died in the pool.
func (o outcome) connectionWasDead(elapsed time.Duration) bool {
	return o.connectionLost && !o.began && elapsed <= deadConnectionWindow
}

// transact runs an exchange in a read-only transaction. Its error is an *engine.Failure.
func (b *Backend) transact(ctx context.Context, ex exchange) error {
	for retried := false; ; retried = true {
		conn, releaseSlot, err := b.acquire(ctx, ex.callerKey)
		if err != nil {
			return err
		}
		start := time.Now()
		var o outcome
		if ex.callerKey != nil {
			o = b.runForCaller(ctx, conn, releaseSlot, ex)
		} else {
			o = roundTrip(ctx, conn.Conn().PgConn(), timeLeft(ctx), ex)
			conn.Release()
		}
		switch {
		case o.err == nil || errors.Is(o.err, errAbandoned):
			return nil
		case ctx.Err() != nil:
			return engine.Cancelled()
		case retried || !o.connectionWasDead(time.Since(start)):
			return toFailure(o.err)
		}
		// The server has restarted, so the other connections are dead too.
		b.pool.Reset()
	}
}

// minConnectTime is how long a server has to accept a connection before it counts as down.
const minConnectTime = 2 * time.Second

// acquire takes a connection from the pool. For a caller it first takes one of that key's slots.
func (b *Backend) acquire(ctx context.Context, callerKey *string) (conn *pgxpool.Conn, releaseSlot func(), err error) {
	if ctx.Err() != nil {
		return nil, nil, engine.Cancelled()
	}
	releaseSlot = func() {}
	if callerKey != nil {
		if releaseSlot, err = b.keySlots.Acquire(ctx, *callerKey); err != nil {
			return nil, nil, acquireFailure(ctx, true, err)
		}
	}
	start := time.Now()
	if conn, err = b.pool.Acquire(ctx); err != nil {
		releaseSlot()
		// A call that had no time left to connect must not mark the warehouse down.
		stats := b.Pool()
		return nil, nil, acquireFailure(ctx, stats.InUse == stats.Max || time.Since(start) < minConnectTime, err)
	}
	return conn, releaseSlot, nil
}

func acquireFailure(ctx context.Context, busy bool, err error) *engine.Failure {
	if errors.Is(ctx.Err(), context.Canceled) {
		return engine.Cancelled()
	}
	if ctx.Err() != nil && busy {
		return &engine.Failure{Code: fault.Busy, Summary: "no connection to the warehouse came free in time; try again later"}
	}
	if refused, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		err = refused.Unwrap() // the rest quotes the DSN
	}
	return engine.Unavailable(err.Error())
}

// roundTrip sends a whole transaction in one write. Only the extended protocol
// is used, which takes one statement at a time.
//
// When ctx ends, the driver sends a cancel request and gives the connection up,
// so the request cannot reach a later query.
func roundTrip(ctx context.Context, pg *pgconn.PgConn, timeout time.Duration, ex exchange) outcome {
	pipeline := pg.StartPipeline(ctx)
	setup := append(beginStatements(pg, timeout), ex.setup...)
	for _, sql := range setup {
		pipeline.SendQueryParams(sql, nil, nil, nil, nil)
	}
	checks := ex.check.send(pipeline, sessionOf(pg) != nil)
	ex.send(pipeline)
	pipeline.SendQueryParams("ROLLBACK", nil, nil, nil, nil)
	// Callers' time-outs repeat, so the session keeps this one for the next call.
	own, sessionTimeout := sessionOf(pg), timeout.Truncate(time.Second)+time.Second
	raisesTimeout := own != nil && ex.callerKey != nil && timeout > max(own.timeout, 0)
	if raisesTimeout {
		own.timeout = unknownTimeout
		pipeline.SendQueryParams("SET "+timeoutSetting(sessionTimeout), nil, nil, nil, nil)
	}
	began, err := false, pipeline.Sync()
	for i := 0; err == nil && i < len(setup); i++ {
		_, err = pipeline.GetResults()
		began = began || err == nil
	}
	if err == nil {
		err = receiveChecks(pipeline, checks)
	}
	if err == nil {
		err = ex.receive(pipeline)
	}
	if errors.Is(err, errAbandoned) {
		_ = pg.Conn().SetReadDeadline(time.Now()) // Close then gives the connection up
	}
	closeErr := pipeline.Close()
	if err == nil {
		err = closeErr
	} else if errors.Is(err, errAbandoned) && !pg.IsClosed() {
		_ = pg.Conn().SetReadDeadline(time.Time{}) // the rest had already arrived
	}
	if raisesTimeout && err == nil {
		own.timeout = sessionTimeout
	}
	// After an error the server skips the rollback. A Sync of its own would
	// prevent that, but would split every answer in two.
	if !pg.IsClosed() && pg.TxStatus() != 'I' {
		_, _ = pg.ExecParams(ctx, "ROLLBACK", nil, nil, nil, nil).Close() // or else the pool drops the connection
	}
	return outcome{err: err, began: began, connectionLost: pg.IsClosed()}
}

// next returns the pipeline's next result, which must be a T.
func next[T any](pipeline *pgconn.Pipeline) (T, error) {
	got, err := pipeline.GetResults()
	want, ok := got.(T)
	if err == nil && !ok {
		err = fmt.Errorf("the server answered with %T, not %T", got, want)
	}
	return want, err
}

// errAbandoned ends an exchange that has all it needs while the server is still
// sending much more.
var errAbandoned = errors.New("the rest of the result was abandoned")

// maxDrainBytes is how much of an unwanted result is worth reading in order to
// keep the connection.
const maxDrainBytes = 4 << 20

// drain reads the rest of a result, and returns the error that it ends in.
func drain(rows *pgconn.ResultReader) error {
	const rowHeader, valueHeader = 7, 4
	for read := 0; rows.NextRow(); {
		read += rowHeader
		for _, value := range rows.Values() {
			read += valueHeader + len(value)
		}
		if read > maxDrainBytes {
			return errAbandoned
		}
	}
	_, err := rows.Close()
	return err
}
