package embedded

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"

	"warehouse-mcp/pkg/internal/engine"
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/fault"
)

const beingWritten = "another program is writing to the database; try again"

var (
	errNotOneQuery = errors.New("not one SELECT statement")
	errHugeHeader  = errors.New("the names of the result's columns are too long; select fewer, or give them short aliases")
)

// operatorError is a fault in the operator's SQL or file, in the gateway's own words.
type operatorError string

func (e operatorError) Error() string { return string(e) }

// ToFailure turns an error of an Engine into a failure in the gateway's words.
func ToFailure(err error) *engine.Failure {
	if failure, ok := errors.AsType[*engine.Failure](err); ok {
		return failure
	}
	message := engine.ClipMessage(err.Error())
	failure := new(engine.QueryFailed("the engine could not run the query"))
	sqliteErr, fromEngine := errors.AsType[sqlite3.Error](err)
	_, isOperatorError := errors.AsType[operatorError](err)
	switch code := sqliteErr.Code; {
	case isOperatorError: // only the operator is told more
	case errors.Is(err, errNotOneQuery), code == sqlite3.ErrAuth, sqliteErr.ExtendedCode == sqlite3.ErrReadonly.Extend(0):
		failure.Code, failure.Summary = fault.NotAllowed, onlyQueries
	case errors.Is(err, errHugeHeader):
		failure.Code, failure.Summary = fault.TooExpensive, errHugeHeader.Error()
	case errors.Is(err, ErrConcurrentWrite):
		failure.Code, failure.Summary = fault.Busy, beingWritten
	case !fromEngine:
		failure.Code, failure.Summary = fault.Internal, "the gateway could not hand the query to the engine"
	case code == sqlite3.ErrNomem:
		failure.Code = fault.TooExpensive
		failure.Summary = fmt.Sprintf("the query needs more than %d MB of memory; filter or aggregate earlier, and build smaller values", heapMB)
	case code == sqlite3.ErrTooBig:
		failure.Code, failure.Summary = fault.TooExpensive, fmt.Sprintf("a value or row is larger than %d MB; build smaller ones", valueMB)
	case code == sqlite3.ErrFull, sqliteErr.ExtendedCode == sqlite3.ErrIoErrWrite, sqliteErr.ExtendedCode == sqlite3.ErrIoErrGetTempPath:
		failure.Code, failure.Summary = fault.TooExpensive, "the query ran out of room for temporary files; sort or group fewer rows"
	case code == sqlite3.ErrBusy, code == sqlite3.ErrLocked:
		failure.Code, failure.Summary = fault.Busy, beingWritten
	case code == sqlite3.ErrError, code == sqlite3.ErrMismatch:
		errorMatcher().Explain(failure, sqlError, strings.ReplaceAll(message, sqlitedialect.CTEPrefix, ""))
	default:
		failure = engine.Unavailable("")
	}
	failure.Engine = message
	return failure
}

// isTransient reports whether err comes from the file's state, and not from the request.
func isTransient(err error) bool {
	return err != nil && slices.Contains([]fault.Code{fault.Unavailable, fault.Busy}, ToFailure(err).Code)
}
