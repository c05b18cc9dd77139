package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"warehouse-mcp/pkg/internal/engine"
)

// exchange is the part of a transaction that differs between calls. Both
// functions may be called a second time, on another connection.
type exchange struct {
	// setup holds statements to run first, whose results are of no interest.
	setup []string
	// check ends the transaction before send's statements if a table has changed.
	check tableCheck
	// witness may stand in for check.
	witness *witness
	send    func(*pgconn.Pipeline)
	receive func(*pgconn.Pipeline) error
	// query is set by Run, and by nothing else. receive may then still be running after transact has failed, so
	// do not read what it writes in that case.
	query *callerQuery
	// noSlot skips the gate, for an exchange that must not queue behind queries.
	noSlot bool
}

// outcome is how one attempt at an exchange ended.
type outcome struct {
	err error
	// began is set once the server has begun the transaction.
	began          bool
	connectionLost bool
	// pid is the server process of a caller's query that may still be running, though its connection is lost.
	pid string
	// loginTimeout is set if the login's own statement_timeout applied.
	loginTimeout time.Duration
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
		conn, releaseSlot, err := b.acquire(ctx, ex)
		if err != nil {
			return err
		}
		start, attempt := time.Now(), b.limitLockWait(ctx, conn.Conn().PgConn(), ex)
		var o outcome
		if ex.query != nil {
			o = b.runForCaller(ctx, conn, releaseSlot, attempt)
		} else {
			o = roundTrip(ctx, conn.Conn().PgConn(), timeLeft(ctx), attempt)
			conn.Release()
			releaseSlot()
		}
		switch {
		case o.err == nil || errors.Is(o.err, errAbandoned):
			b.answers.Add(1)
			return nil
		case ctx.Err() != nil:
			return engine.Cancelled()
		case retried || !o.connectionWasDead(time.Since(start)):
			return b.diagnose(ctx, ex, o, time.Since(start))
		}
		// The server has restarted, so the other connections are dead too.
		b.pool.Reset()
	}
}

// diagnose is toFailure, with what the error alone does not tell.
func (b *Backend) diagnose(ctx context.Context, ex exchange, o outcome, elapsed time.Duration) *engine.Failure {
	failure := toFailure(o.err)
	switch state := stateOf(o.err); {
	case failure.Locked:
		b.lastLocked.Store(new(time.Now()))
	case state == queryCanceled:
		explainCancel(failure, o.loginTimeout, elapsed, timeLeft(ctx))
	case slices.Contains(unreadableStates, state):
		if changed := b.findUnreadable(ctx, ex.check); changed != nil {
			return changed
		}
	}
	return failure
}

// roundTrip sends a whole transaction in one write. Only the extended protocol
// is used, which takes one statement at a time.
//
// When ctx ends, the driver sends a cancel request and gives the connection up,
// so the request cannot reach a later query.
func roundTrip(ctx context.Context, pg *pgconn.PgConn, timeout time.Duration, ex exchange) outcome {
	own := sessionOf(pg)
	timeout = own.withinLoginTimeout(timeout)
	pipeline := pg.StartPipeline(ctx)
	// They come first, since the server skips all that follows an error.
	unused := own.statements.unused
	own.statements.unused = nil
	for _, name := range unused {
		pipeline.SendDeallocate(name)
	}
	setup := append(own.beginStatements(timeout), ex.setup...)
	if own.pooled() && ex.query != nil {
		setup = append(setup, "SELECT pg_catalog.pg_backend_pid()")
	}
	for _, sql := range setup {
		pipeline.SendQueryParams(sql, nil, nil, nil, nil)
	}
	receiveChecks := ex.witness.send(pipeline, ex.check, !own.pooled())
	ex.send(pipeline)
	pipeline.SendQueryParams("ROLLBACK", nil, nil, nil, nil)
	// Callers' time-outs repeat, so the session keeps this one for the next call.
	sessionTimeout := own.withinLoginTimeout(timeout.Truncate(time.Second) + time.Second)
	raisesTimeout := !own.pooled() && ex.query != nil && timeout > max(own.timeout, 0)
	if raisesTimeout {
		own.timeout = unknownTimeout
		pipeline.SendQueryParams("SET "+timeoutSetting(sessionTimeout), nil, nil, nil, nil)
	}
	began, pid, err := false, own.pid, pipeline.Sync()
	for i := 0; err == nil && i < len(unused); i++ {
		_, err = next[*pgconn.CloseComplete](pipeline)
	}
	for i := 0; err == nil && i < len(setup); i++ {
		var rows *pgconn.ResultReader
		if rows, err = next[*pgconn.ResultReader](pipeline); err == nil {
			for began = true; rows.NextRow(); {
				pid = string(rows.Values()[0])
			}
			_, err = rows.Close()
		}
	}
	if err == nil {
		err = receiveChecks()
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
	o := outcome{err: err, began: began, connectionLost: pg.IsClosed()}
	if o.connectionLost && stateOf(err) == "" {
		o.pid = pid
	}
	if timeout == own.loginTimeout {
		o.loginTimeout = timeout
	}
	return o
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

// skipResult reads a result that matters only if it is an error.
func skipResult(pipeline *pgconn.Pipeline) error {
	rows, err := next[*pgconn.ResultReader](pipeline)
	if err == nil {
		_, err = rows.Close()
	}
	return err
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
