package postgres

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// settings fix how the server reads SQL and writes values. search_path stays
// the login's own: without it an extension's operators are not found, and
// citext would compare by case. TimeZone stays too, since the database's views assume it.
var settings = []string{
	"standard_conforming_strings = on",
	"DateStyle = 'ISO'",
	"IntervalStyle = 'postgres'",
	"bytea_output = 'hex'",
	"extra_float_digits = 3",
}

// session is what is known of the server's side of a connection.
type session struct {
	// pid is the server process. It is empty behind a pooler, where each transaction may get another.
	pid string
	// settings stay set in a direct connection. Behind a pooler each transaction sets them, and leaves nothing behind.
	settings []string
	// loginTimeout is the login's own statement_timeout, which is never raised. Zero is none.
	loginTimeout time.Duration
	// lockWait is the lock_timeout among the settings.
	lockWait time.Duration
	// timeout is a direct connection's statement_timeout, or zero while that is the login's.
	timeout time.Duration
	// statements is empty behind a pooler.
	statements statements
}

const (
	sessionKey = "session"
	// unknownTimeout stands until the server has confirmed a change.
	unknownTimeout time.Duration = -1
	// beginSQL names its isolation level for two reasons. Under a stricter one a tableCheck would read the catalog as
	// it was before its locks were granted. And where the default is serializable, a standby refuses every SELECT.
	beginSQL = "BEGIN ISOLATION LEVEL READ COMMITTED"
	loginSQL = `SELECT pg_catalog.pg_backend_pid(), pg_catalog.current_setting('server_encoding'),
  (SELECT reset_val FROM pg_catalog.pg_settings WHERE name = 'statement_timeout'),
  (SELECT reset_val FROM pg_catalog.pg_settings WHERE name = 'lock_timeout')`
)

func sessionOf(pg *pgconn.PgConn) *session { return pg.CustomData()[sessionKey].(*session) }

func (s *session) pooled() bool { return s.pid == "" }

// startSession prepares a new connection.
func startSession(ctx context.Context, pg *pgconn.PgConn) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	own, err := readSession(ctx, pg)
	if err != nil {
		return err
	}
	pg.CustomData()[sessionKey] = own
	if own.pooled() {
		return nil
	}
	var batch pgconn.Batch
	batch.ExecParams(beginSQL, nil, nil, nil, nil)
	for _, setting := range own.settings {
		batch.ExecParams("SET "+setting, nil, nil, nil, nil)
	}
	if err := pg.ExecBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	if _, err := pg.Prepare(ctx, unchangedName, unchangedSQL, nil); err != nil {
		return err
	}
	if _, err := pg.Prepare(ctx, viewUnchangedName, viewUnchangedSQL, nil); err != nil {
		return err
	}
	return pg.ExecParams(ctx, "COMMIT", nil, nil, nil, nil).Read().Err
}

func readSession(ctx context.Context, pg *pgconn.PgConn) (*session, error) {
	var batch pgconn.Batch
	for _, sql := range []string{beginSQL, loginSQL, "ROLLBACK"} {
		batch.ExecParams(sql, nil, nil, nil, nil)
	}
	results, err := pg.ExecBatch(ctx, &batch).ReadAll()
	if err != nil {
		return nil, err
	}
	if len(results) != 3 || len(results[1].Rows) != 1 || len(results[1].Rows[0]) != 4 {
		return nil, errors.New("the server does not answer as Postgres does")
	}
	row := results[1].Rows[0]
	own := &session{loginTimeout: milliseconds(row[2]), lockWait: lockWait}
	// A pooler such as PgBouncer announces a made-up process id.
	if pid := string(row[0]); pid == fmt.Sprint(pg.PID()) {
		own.pid = pid
	}
	if login := milliseconds(row[3]); login > 0 {
		own.lockWait = min(login, lockWait)
	}
	// SQL_ASCII is any bytes. Asked for UTF-8, the server would fail a whole result for one stray byte.
	encoding := "client_encoding = 'UTF8'"
	if string(row[1]) == "SQL_ASCII" {
		encoding = "client_encoding = 'SQL_ASCII'"
	}
	own.settings = append([]string{encoding, lockSetting(own.lockWait)}, settings...)
	return own, nil
}

// milliseconds reads a setting, which is NULL on a server that lacks it.
func milliseconds(text []byte) time.Duration {
	count, _ := strconv.Atoi(string(text))
	return time.Duration(count) * time.Millisecond
}

// withinLoginTimeout lowers a time-out, of which zero is none, to the login's.
func (s *session) withinLoginTimeout(timeout time.Duration) time.Duration {
	if s.loginTimeout > 0 && (timeout == 0 || timeout > s.loginTimeout) {
		return s.loginTimeout
	}
	return timeout
}

// beginStatements gives the statements that start a transaction. The server's own
// time-out ends the query even if the gateway is gone.
func (s *session) beginStatements(timeout time.Duration) []string {
	statements := append(make([]string, 0, 2), beginSQL+" READ ONLY")
	if s.pooled() || !s.hasTimeoutFor(timeout) {
		statements = append(statements, "SET LOCAL "+timeoutSetting(timeout))
	}
	if s.pooled() {
		for _, setting := range s.settings {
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
