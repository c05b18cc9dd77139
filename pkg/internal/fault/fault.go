// Package fault owns the refusals that callers see: a fixed code and a message
// that says how to correct the call.
package fault

import (
	"errors"
	"fmt"
)

// Code classifies a refusal. The values are part of the public interface.
type Code string

// The codes. Codes gives the meaning of each.
const (
	InvalidArgument Code = "invalid_argument"
	SyntaxError     Code = "syntax_error"
	NotAllowed      Code = "not_allowed"
	UnknownDataset  Code = "unknown_dataset"
	QueryFailed     Code = "query_failed"
	TooExpensive    Code = "too_expensive"
	Timeout         Code = "timeout"
	Busy            Code = "busy"
	Unavailable     Code = "unavailable"
	Internal        Code = "internal"
)

// Meaning describes a code, for the reference in the docs and for the audit log.
type Meaning struct {
	Code Code
	// Denied tells a decision of the gateway from a failure to answer.
	Denied bool
	Text   string
}

// Codes lists every code.
var Codes = []Meaning{
	{InvalidArgument, true, "An argument is missing, has the wrong type or names something that does not exist."},
	{SyntaxError, true, "The SQL does not parse in the connection's dialect."},
	{NotAllowed, true, "The statement, function, type or tool is not on the allow-list."},
	{UnknownDataset, true, "No dataset of that name exists for this role."},
	{QueryFailed, false, "The engine refused the query or failed while running it."},
	{TooExpensive, true, "The call is past a limit of size, nesting, memory or cost, or a daily budget."},
	{Timeout, false, "The query ran past the time limit, or its caller left, and it was cancelled."},
	{Busy, true, "The key has too many calls under way or unread, or no connection or memory came free in time."},
	{Unavailable, false, "The warehouse or the audit log cannot be reached, or a table no longer fits the configuration. Try again later."},
	{Internal, false, "A fault in the gateway or its configuration. The server's log has the cause."},
}

// Denied reports whether the code is a decision of the gateway.
func (c Code) Denied() bool {
	for _, meaning := range Codes {
		if meaning.Code == c {
			return meaning.Denied
		}
	}
	return false
}

// Error is a refusal that is safe to show to the caller. Its message may quote
// only the caller's own text and names that the caller's role can see.
type Error struct {
	Code    Code
	Message string
}

// New returns a refusal with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// From returns the refusal in err. Any other error becomes an Internal one
// that says nothing of its cause.
func From(err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	return New(Internal, "the gateway could not answer; its operator can find the cause in the log")
}
