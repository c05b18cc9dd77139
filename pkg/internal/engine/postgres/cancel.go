package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
)

const (
	// The wait between cancel requests doubles, up to maxBackoff.
	firstBackoff, maxBackoff = 100 * time.Millisecond, time.Second
	// maxCancelWait bounds the wait on a cancelled query's own connection, since one that a proxy has lost looks the same.
	maxCancelWait = 15 * time.Minute
)

// runForCaller runs a caller's exchange. It returns when ctx ends, but keeps the
// connection and the key's slot until the query has ended in the server.
//
// Closing the connection would not be enough. Postgres notices neither that nor a cancel request
// inside some functions, so one key could start such queries without bound. And
// a pooler passes on a cancel request only for a client that it still has.
func (b *Backend) runForCaller(ctx context.Context, conn *pgxpool.Conn, releaseSlot func(), ex exchange) outcome {
	outcomes := make(chan outcome, 1)
	b.runners.run(func() {
		pg := conn.Conn().PgConn()
		o := b.runToEnd(ctx, pg, ex)
		conn.Release()
		if !o.connectionLost {
			releaseSlot()
			outcomes <- o
			return
		}
		outcomes <- o
		defer releaseSlot()
		// The driver has sent the first cancel request.
		hungUp := closesWithin(pg.CleanupDone(), firstBackoff)
		if !hungUp {
			keepCancelling(b.lifetime, pg, pg.CleanupDone())
		}
		// A pooler hangs up whether or not the server has finished.
		if o.pid != "" && (!hungUp || sessionOf(pg).pooled()) {
			b.awaitEnd(o.pid)
		}
	})
	select {
	case o := <-outcomes:
		return o
	case <-ctx.Done():
		return outcome{err: ctx.Err()}
	}
}

// runToEnd is runQuery, but it waits for the server's answer after ctx has ended.
func (b *Backend) runToEnd(ctx context.Context, pg *pgconn.PgConn, ex exchange) (o outcome) {
	ended := make(chan struct{})
	defer close(ended)
	stop := context.AfterFunc(ctx, func() {
		keepCancelling(b.lifetime, pg, ended)
		select {
		case <-ended:
		default:
			_ = pg.Conn().SetDeadline(time.Now()) // the driver then gives the connection up
		}
	})
	defer func() {
		// No caller's recover reaches this goroutine. The value may hold data.
		cause := recover()
		if cause != nil {
			o.err = &engine.Failure{Code: fault.Internal, Summary: fmt.Sprintf("the gateway could not read the warehouse's answer (%T)", cause)}
		}
		// A cancel request may be on its way, and must find no later query.
		if !stop() || cause != nil {
			closing, cancel := context.WithTimeout(context.Background(), connectTimeout)
			defer cancel()
			_ = pg.Close(closing) // it is closed even so
			o.connectionLost, o.began = true, true
		}
	}()
	return b.runQuery(ctx, pg, ex)
}

// keepCancelling sends cancel requests until ended is closed or the server is
// out of reach. The server ignores one that arrives before the query has begun.
func keepCancelling(lifetime context.Context, pg *pgconn.PgConn, ended <-chan struct{}) {
	deadline := time.Now().Add(maxCancelWait)
	for backoff := firstBackoff; time.Now().Before(deadline); backoff = min(2*backoff, maxBackoff) {
		ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
		err := pg.CancelRequest(ctx)
		cancel()
		if err != nil || lifetime.Err() != nil || closesWithin(ended, backoff) {
			return
		}
	}
}

// activeSQL gives a row while that server process runs a statement. A login can see its own processes.
const activeSQL = `SELECT FROM pg_catalog.pg_stat_activity
WHERE pid = $1::int AND pid <> pg_catalog.pg_backend_pid() AND usename = session_user AND state = 'active'`

// awaitEnd waits until a query whose connection was given up has ended, or the server is out of reach.
// It asks on the connection that the query's slot is still held for.
func (b *Backend) awaitEnd(pid string) {
	for backoff := firstBackoff; b.mayBeActive(pid) && !closesWithin(b.lifetime.Done(), backoff); {
		backoff = min(2*backoff, maxBackoff)
	}
}

func (b *Backend) mayBeActive(pid string) (active bool) {
	ctx, cancel := context.WithTimeout(b.lifetime, 2*connectTimeout)
	defer cancel()
	err := b.transact(ctx, exchange{
		noSlot: true,
		send:   func(p *pgconn.Pipeline) { p.SendQueryParams(activeSQL, [][]byte{[]byte(pid)}, nil, nil, nil) },
		receive: func(p *pgconn.Pipeline) error {
			rows, err := next[*pgconn.ResultReader](p)
			if err != nil {
				return err
			}
			active = rows.NextRow()
			return drain(rows)
		},
	})
	if err != nil {
		code := toFailure(err).Code
		return code == fault.Busy || code == fault.Timeout
	}
	return active
}

func closesWithin(channel <-chan struct{}, wait time.Duration) bool {
	select {
	case <-channel:
		return true
	case <-time.After(wait):
		return false
	}
}
