package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	mysqldriver "github.com/go-sql-driver/mysql"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
)

// Error numbers that are acted on.
const (
	tableAccessDenied = 1142
	invalidRole       = 1959
)

var (
	// unreadableNumbers are those of a table or database that is gone, a lost privilege, and a view that no longer works.
	unreadableNumbers = []uint16{1044, 1045, 1049, tableAccessDenied, 1143, 1146, 1356, 1449, 1932}
	// fullNumbers are those of a server, or a login, that may have no more connections.
	fullNumbers = []uint16{1040, 1203, 1226}
	// timeoutNumbers are MariaDB's and MySQL's for a statement that ran past its time.
	timeoutNumbers = []uint16{1969, 3024}
)

// numberOf is zero for an error that is not the server's.
func numberOf(err error) uint16 {
	if serverErr, ok := errors.AsType[*mysqldriver.MySQLError](err); ok {
		return serverErr.Number
	}
	return 0
}

func isServerFull(err error) bool { return slices.Contains(fullNumbers, numberOf(err)) }

// engineText is for the operator.
func engineText(err error) string {
	if serverErr, ok := errors.AsType[*mysqldriver.MySQLError](err); ok {
		return engine.ClipMessage(serverErr.Message)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "the server did not answer in time"
	}
	return err.Error()
}

// diagnose is toFailure, with what the error alone does not tell. It gives nil for nil.
func diagnose(ctx context.Context, c *conn, err error, elapsed time.Duration) *engine.Failure {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return engine.Cancelled()
	}
	failure := toFailure(err, c.flavor)
	if slices.Contains(timeoutNumbers, numberOf(err)) && c.loginTimeout > 0 && elapsed >= c.loginTimeout {
		failure.Summary = fmt.Sprintf("the query ran past the %s of %s that the warehouse sets for the gateway's login; "+
			"filter or aggregate earlier, or read fewer rows", c.flavor.timeoutVariable, c.loginTimeout)
	}
	return failure
}

// toFailure turns an error of the driver or the server into a failure.
func toFailure(err error, server *flavor) *engine.Failure {
	if failure, ok := errors.AsType[*engine.Failure](err); ok {
		return failure
	}
	serverErr, ok := errors.AsType[*mysqldriver.MySQLError](err)
	switch {
	case errors.Is(err, errRowTooLarge):
		return &engine.Failure{
			Code:    fault.TooExpensive,
			Summary: fmt.Sprintf("a row is larger than %d MiB; select fewer columns, or shorten long values with LEFT(value, n)", maxRowBytes>>20),
		}
	case errors.Is(err, mysqldriver.ErrPktTooLarge):
		return new(queryTooLong)
	case !ok:
		return engine.Unavailable(err.Error())
	}
	failure := classify(serverErr, server)
	failure.Engine = engineText(err)
	errorMatcher.Explain(&failure, strconv.Itoa(int(serverErr.Number)), serverErr.Message)
	return &failure
}

// classify goes by the error's number, or else by the class of its SQLSTATE.
func classify(serverErr *mysqldriver.MySQLError, server *flavor) engine.Failure {
	for _, table := range []map[uint16]engine.Failure{byNumber, server.failures} {
		if failure, ok := table[serverErr.Number]; ok {
			return failure
		}
	}
	if failure, ok := byStateClass[string(serverErr.SQLState[:2])]; ok {
		return failure
	}
	return failed("the warehouse could not run the query")
}
