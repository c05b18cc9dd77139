package postgres

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// settings fix how the server reads SQL and writes values. search_path stays
// the login's own: without it an extension's operators are not found, and
// citext would compare by case. TimeZone stays too, since the database's views assume it.
var settings = []string{
	"client_encoding = 'UTF8'",
	"standard_conforming_strings = on",
	"DateStyle = 'ISO'",
	"IntervalStyle = 'postgres'",
	"bytea_output = 'hex'",
	"extra_float_digits = 3",
}

// session is the server session of a direct connection, in which the settings stay set.
type session struct {
	// timeout is its statement_timeout, or zero while that is the login's.
	timeout time.Duration
}

const (
	sessionKey = "session"
	// unknownTimeout stands until the server has confirmed a change.
	unknownTimeout time.Duration = -1
)

// sessionOf returns nil behind a pooler.
func sessionOf(pg *pgconn.PgConn) *session {
	own, _ := pg.CustomData()[sessionKey].(*session)
	return own
}

// pinSettings applies the settings once where the session is the connection's
// own. A pooler such as PgBouncer announces a made-up process id. Behind one,
// each transaction uses SET LOCAL, and leaves nothing behind.
func pinSettings(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	pg := conn.PgConn()
	pid := pg.ExecParams(ctx, "SELECT pg_catalog.pg_backend_pid()", nil, nil, nil, nil).Read()
	if pid.Err != nil || len(pid.Rows) != 1 || string(pid.Rows[0][0]) != fmt.Sprint(pg.PID()) {
		return pid.Err
	}
	var batch pgconn.Batch
	for _, setting := range settings {
		batch.ExecParams("SET "+setting, nil, nil, nil, nil)
	}
	pg.CustomData()[sessionKey] = &session{}
	if err := pg.ExecBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	_, err := pg.Prepare(ctx, unchangedName, unchangedSQL, nil)
	return err
}

// beginStatements gives the statements that start a transaction. The server's own
// time-out ends the query even if the gateway is gone. Under a stricter isolation
// a tableCheck would read the catalog as it was before its locks were granted.
func beginStatements(pg *pgconn.PgConn, timeout time.Duration) []string {
	statements := append(make([]string, 0, 2), "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY")
	own := sessionOf(pg)
	if own == nil || !own.hasTimeoutFor(timeout) {
		statements = append(statements, "SET LOCAL "+timeoutSetting(timeout))
	}
	if own == nil {
		for _, setting := range settings {
			statements = append(statements, "SET LOCAL "+setting)
		}
	}
	return statements
}

// hasTimeoutFor reports whether the session's time-out will do for a call. It may be up to a second longer, since a
// cancel request comes first.
func (s *session) hasTimeoutFor(timeout time.Duration) bool {
	return timeout == s.timeout || timeout > 0 && timeout < s.timeout && s.timeout-timeout <= time.Second
}

// timeLeft is zero only where there is no deadline.
func timeLeft(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return max(time.Until(deadline), 0) + time.Millisecond
	}
	return 0
}

func timeoutSetting(timeout time.Duration) string {
	if timeout == 0 {
		return "statement_timeout = DEFAULT"
	}
	return "statement_timeout = " + strconv.FormatInt(min(timeout.Milliseconds(), math.MaxInt32), 10)
}
