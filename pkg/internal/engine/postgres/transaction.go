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
	// caller is set for SQL that a caller wrote. Its receive may outlast a
	// transact that fails, so what that writes must then be left unread.
	caller *string
}

// outcome is how one try at an exchange ended.
type outcome struct {
	err error
	// answered is set once the server has begun the transaction.
	answered bool
	// lost is set if the connection did not last.
	lost bool
}

// staleWithin is how soon a connection that was already dead must fail. A later
// failure may be the query's own doing, and is not tried again.
const staleWithin = time.Second

// transact runs an exchange in a read-only transaction. Its error is a
// *engine.Failure.
func (b *Backend) transact(ctx context.Context, ex exchange) error {
	for retried := false; ; retried = true {
		conn, leave, err := b.acquire(ctx, ex.caller)
		if err != nil {
			return err
		}
		start := time.Now()
		var o outcome
		if ex.caller != nil {
			o = b.follow(ctx, conn, leave, ex)
		} else {
			o = roundTrip(ctx, conn.Conn().PgConn(), timeLeft(ctx), ex)
			conn.Release()
		}
		switch {
		case o.err == nil || errors.Is(o.err, errAbandoned):
			return nil
		case ctx.Err() != nil:
			return engine.Cancelled()
		case !o.lost || o.answered || retried || time.Since(start) > staleWithin:
			return toFailure(o.err)
		}
		// The server has restarted, so the other connections are dead too.
		b.pool.Reset()
	}
}

// fairTry is how long a server has to accept a connection before it counts as down.
const fairTry = 2 * time.Second

// acquire takes a connection, and for a caller a part of that key's share,
// which leave gives back.
func (b *Backend) acquire(ctx context.Context, caller *string) (conn *pgxpool.Conn, leave func(), err error) {
	if ctx.Err() != nil {
		return nil, nil, engine.Cancelled()
	}
	leave = func() {}
	if caller != nil {
		if leave, err = b.shares.Acquire(ctx, *caller); err != nil {
			return nil, nil, noConnection(ctx, true, err)
		}
	}
	start := time.Now()
	if conn, err = b.pool.Acquire(ctx); err != nil {
		leave()
		// A call that had no time left to connect says nothing against the server.
		stats := b.Pool()
		return nil, nil, noConnection(ctx, stats.InUse == stats.Max || time.Since(start) < fairTry, err)
	}
	return conn, leave, nil
}

func noConnection(ctx context.Context, busy bool, err error) *engine.Failure {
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
	setup := append(opening(pg, timeout), ex.setup...)
	for _, sql := range setup {
		pipeline.SendQueryParams(sql, nil, nil, nil, nil)
	}
	checks := ex.check.send(pipeline, sessionOf(pg) != nil)
	ex.send(pipeline)
	pipeline.SendQueryParams("ROLLBACK", nil, nil, nil, nil)
	// Callers' time-outs repeat, so the session keeps this one for the next call.
	own, keep := sessionOf(pg), timeout.Truncate(time.Second)+time.Second
	keeps := own != nil && ex.caller != nil && timeout > max(own.timeout, 0)
	if keeps {
		own.timeout = unknownTimeout
		pipeline.SendQueryParams("SET "+timeoutSetting(keep), nil, nil, nil, nil)
	}
	answered, err := false, pipeline.Sync()
	for i := 0; err == nil && i < len(setup); i++ {
		_, err = pipeline.GetResults()
		answered = answered || err == nil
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
	if closeErr := pipeline.Close(); err == nil {
		err = closeErr
	} else if errors.Is(err, errAbandoned) && !pg.IsClosed() {
		_ = pg.Conn().SetReadDeadline(time.Time{}) // the rest had already arrived
	}
	if keeps && err == nil {
		own.timeout = keep
	}
	// After an error the server skips the rollback. A Sync of its own would
	// prevent that, but would split every answer in two.
	if !pg.IsClosed() && pg.TxStatus() != 'I' {
		_, _ = pg.ExecParams(ctx, "ROLLBACK", nil, nil, nil, nil).Close() // or else the pool drops the connection
	}
	return outcome{err: err, answered: answered, lost: pg.IsClosed()}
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
