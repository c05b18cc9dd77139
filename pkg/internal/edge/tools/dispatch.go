package tools

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/mark3labs/mcp-go/mcp"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/query"
)

// exchange follows one message through the library, which refuses many calls
// without telling a tool, a middleware or a hook.
type exchange struct {
	call    query.Call
	audited bool
	// result is a tool's JSON, which the library's reply has marks for.
	result []byte
}

type exchangeKey struct{}

func exchangeFrom(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// answer returns the reply to a message, by way of dispatch, which asks the
// library. By then a call has its one audit line, whatever became of it.
func (s *Server) answer(ctx context.Context, call query.Call, m *message, dispatch func(context.Context) []byte) (reply []byte) {
	x := &exchange{call: call}
	defer func() {
		value := recover()
		if value == nil {
			return
		}
		// The value may hold data, so neither the client nor the log gets it.
		s.logger.Error("panic while answering a message",
			"request_id", call.RequestID, "type", fmt.Sprintf("%T", value), "stack", string(debug.Stack()))
		failure := fault.From(nil)
		if m.needsAudit() && !x.audited {
			s.record(call, m, failure)
		}
		reply = errorReply(m.ID, mcp.JSONRPCErrorDetails{Code: mcp.INTERNAL_ERROR, Message: failure.Error()})
	}()

	if m.problem != nil {
		reply = errorReply(m.ID, *m.problem)
	} else {
		reply = dispatch(context.WithValue(ctx, exchangeKey{}, x))
	}
	if m.needsAudit() && !x.audited {
		x.audited = true
		_, err := s.permitted(call.Caller, m.toolName())
		if err == nil {
			err = fault.New(fault.InvalidArgument, "the call is malformed")
		}
		s.record(call, m, err)
	}
	if x.result != nil {
		return s.marks.fill(reply, x.result)
	}
	return reply
}

// record audits a call that reached no tool. Its reply is a protocol error with
// no data, so the error that Refuse offers for it is not needed.
func (s *Server) record(call query.Call, m *message, cause error) {
	call.Tool = s.label(m.toolName())
	_ = s.service.Refuse(call, cause)
}
