package mysql

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	mysqldialect "warehouse-mcp/pkg/internal/engine/mysql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// session is what is known of a connection's state in the server.
type session struct {
	flavor *flavor
	thread thread
	// database is the default one. It may be empty.
	database string
	// loginTimeout is the limit on a statement's time that the operator has set, and timeout the one in force. Zero is none.
	loginTimeout, timeout time.Duration
}

// keptModes are the flags of sql_mode that change neither how SQL is read nor what the gateway's own SQL means.
var keptModes = []string{
	"ALLOW_INVALID_DATES", "ERROR_FOR_DIVISION_BY_ZERO", "NO_ZERO_DATE", "NO_ZERO_IN_DATE", "ONLY_FULL_GROUP_BY",
	"STRICT_ALL_TABLES", "STRICT_TRANS_TABLES",
}

// serverIdleLimit ends the session of a gateway that has vanished, and so frees the tables that it had locked.
const serverIdleLimit = 2 * maxIdleTime

var settings = []string{
	"time_zone = '+00:00'", "autocommit = 1", "completion_type = 'NO_CHAIN'", "sql_auto_is_null = 0",
	"sql_select_limit = 18446744073709551615", "lock_wait_timeout = 1",
	"wait_timeout = " + strconv.Itoa(int(serverIdleLimit.Seconds())),
	// The rules for errors read English.
	"lc_messages = 'en_US'",
	// A value that is cut at this length could not have been sent anyway.
	"group_concat_max_len = " + strconv.Itoa(maxRowBytes),
	// Notes could crowd out the warning of a cut.
	"sql_notes = 0",
}

// startSession overrides whatever the server's defaults, its init_connect and the DSN have set.
func (c *conn) startSession() error {
	if err := c.exec("SET NAMES utf8mb4"); err != nil {
		return err
	}
	// LIMIT overrides sql_select_limit.
	server, err := c.row("SELECT @@version, @@version_comment LIMIT 1")
	if err != nil {
		return err
	}
	if c.flavor, err = flavorOf(server[0], server[1]); err != nil {
		return err
	}
	own, err := c.row("SELECT @@sql_mode, @@collation_database, @@" + c.flavor.timeoutVariable + ", DATABASE(), CONNECTION_ID() LIMIT 1")
	if err != nil {
		return err
	}
	mode, collation, timeout := own[0], own[1], own[2]
	c.database, c.thread.id = own[3], own[4]
	units, _ := strconv.ParseFloat(timeout, 64) // it is a number
	c.loginTimeout = time.Duration(units / c.flavor.timeoutUnits * float64(time.Second))
	c.timeout = c.loginTimeout

	modes := slices.DeleteFunc(strings.Split(mode, ","), func(flag string) bool { return !slices.Contains(keptModes, flag) })
	// The mode is set first, and never to '', which one of MariaDB's flags reads as NULL.
	setMode := "SET sql_mode = " + quoteText(strings.Join(append(modes, "NO_ENGINE_SUBSTITUTION"), ","))
	all := slices.Concat(settings, c.flavor.settings)
	if encodingOf(collation) == "" {
		all = append(all, "collation_connection = "+quoteText(collation))
	}
	// Each statement sees the newest rows, though its transaction may have begun for an earlier one.
	const setTransactions = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY"
	for _, sql := range []string{setMode, "SET " + strings.Join(all, ", "), setTransactions} {
		if err := c.exec(sql); err != nil {
			return err
		}
	}
	c.thread.client, _, err = c.clientOf(c.thread.id)
	return err
}

// limitTime makes the server end a statement soon after ctx's deadline, in case the gateway cannot.
func (c *conn) limitTime(ctx context.Context) error {
	// Callers' time-outs repeat, so the session keeps one that is near enough.
	const leastSlack, mostSlack = 500 * time.Millisecond, 3 * time.Second
	const longest = 30 * 24 * time.Hour // the variable takes little more
	timeout := c.loginTimeout
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < longest {
		left := time.Until(deadline)
		if left+leastSlack <= c.timeout && c.timeout <= left+mostSlack {
			return nil
		}
		if own := max(left, 0).Truncate(time.Second) + 2*time.Second; timeout == 0 || own < timeout {
			timeout = own
		}
	}
	if timeout == c.timeout {
		return nil
	}
	units := strconv.FormatFloat(float64(timeout.Milliseconds())*c.flavor.timeoutUnits/1000, 'f', -1, 64)
	err := c.exec("SET " + c.flavor.timeoutVariable + " = " + units)
	if err == nil {
		c.timeout = timeout
	}
	return err
}

func quoteText(text string) string {
	return mysqldialect.Dialect{}.Literal(schema.Value{Type: schema.Type{Kind: schema.Text}, Text: text})
}

func quotePath(path ...string) string {
	parts := make([]string, len(path))
	for i, part := range path {
		parts[i] = mysqldialect.Dialect{}.Quote(part)
	}
	return strings.Join(parts, ".")
}
