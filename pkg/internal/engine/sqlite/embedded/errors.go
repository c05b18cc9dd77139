package embedded

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"

	"warehouse-mcp/pkg/internal/engine"
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/fault"
)

// maxMessageBytes bounds what is read of a message, which may quote a huge value.
const maxMessageBytes = 2000

const beingWritten = "another program is writing to the database; try again"

var (
	errNotOneQuery = errors.New("not one SELECT statement")
	errHugeHeader  = errors.New("the names of the result's columns are too long; select fewer, or give them short aliases")
)

// mistake is a fault in the operator's SQL or file, in the gateway's own words.
type mistake string

func (m mistake) Error() string { return string(m) }

// Rebuild turns an error of an Engine into a failure in the gateway's words.
func Rebuild(err error) *engine.Failure {
	if failure, ok := errors.AsType[*engine.Failure](err); ok {
		return failure
	}
	message := err.Error()
	message = strings.ToValidUTF8(message[:min(len(message), maxMessageBytes)], "")
	failure := &engine.Failure{Code: fault.QueryFailed, Summary: "the engine could not run the query"}
	refusal, fromEngine := errors.AsType[sqlite3.Error](err)
	_, isMistake := errors.AsType[mistake](err)
	switch code := refusal.Code; {
	case isMistake:
	case errors.Is(err, errNotOneQuery), code == sqlite3.ErrAuth, refusal.ExtendedCode == sqlite3.ErrReadonly.Extend(0):
		failure.Code, failure.Summary = fault.NotAllowed, "only one SELECT that reads tables can run"
	case errors.Is(err, errHugeHeader):
		failure.Code, failure.Summary = fault.TooExpensive, errHugeHeader.Error()
	case errors.Is(err, ErrDisturbed):
		failure.Code, failure.Summary = fault.Busy, beingWritten
	case !fromEngine:
		failure.Code, failure.Summary = fault.Internal, "the gateway could not hand the query to the engine"
	case code == sqlite3.ErrNomem:
		failure.Code = fault.TooExpensive
		failure.Summary = fmt.Sprintf("the query needs more than %d MB of memory; filter or aggregate earlier, and build smaller values", heapMB)
	case code == sqlite3.ErrTooBig:
		failure.Code, failure.Summary = fault.TooExpensive, fmt.Sprintf("a value or row is larger than %d MB; build smaller ones", valueMB)
	case code == sqlite3.ErrFull, refusal.ExtendedCode == sqlite3.ErrIoErrWrite, refusal.ExtendedCode == sqlite3.ErrIoErrGetTempPath:
		failure.Code, failure.Summary = fault.TooExpensive, "the query ran out of room for temporary files; sort or group fewer rows"
	case code == sqlite3.ErrBusy, code == sqlite3.ErrLocked:
		failure.Code, failure.Summary = fault.Busy, beingWritten
	case code == sqlite3.ErrError, code == sqlite3.ErrMismatch:
		explain(failure, strings.ReplaceAll(message, sqlitedialect.CTEPrefix, ""))
	default:
		failure = engine.Unavailable("")
	}
	failure.Engine = message
	return failure
}

// isTransient reports whether err is of the file's state, not of what was asked.
func isTransient(err error) bool {
	return err != nil && slices.Contains([]fault.Code{fault.Unavailable, fault.Busy}, Rebuild(err).Code)
}

// template recognises one kind of message.
type template struct {
	// pattern matches the whole message. Each group holds text of the query.
	pattern *regexp.Regexp
	code    fault.Code
	summary string
	// detail refers to the groups by number, and to the message as $0.
	detail string
}

func explain(failure *engine.Failure, message string) {
	for _, t := range templates() {
		match := t.pattern.FindStringSubmatchIndex(message)
		if match == nil {
			continue
		}
		failure.Code, failure.Summary = t.code, t.summary
		failure.Detail = string(t.pattern.ExpandString(nil, t.detail, message, match))
		for _, name := range t.pattern.FindStringSubmatch(message)[1:] {
			// The engine joins a name's parts, which the caller may have quoted.
			failure.Quotes = append(failure.Quotes, strings.Split(name, ".")...)
		}
		if t.summary == unknownColumn {
			failure.UnknownColumn = failure.Quotes[len(failure.Quotes)-1]
		}
		return
	}
}
