package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"runtime/debug"

	"github.com/mark3labs/mcp-go/mcp"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/query"
)

// answer replies to a message from either transport. Every tool runs from here, and by the time that
// answer returns a call has its one audit line, whatever became of it.
//
// askMCPGo passes the message to mcp-go. That answers the other methods, and judges a call that
// parseToolCall could not read or whose tool the caller lacks, but never runs a tool.
func (s *Server) answer(ctx context.Context, call query.Call, m *message, askMCPGo func(context.Context) response) (r response) {
	audited := false
	defer func() {
		if value := recover(); value != nil {
			r = s.answerPanic(call, m, value, audited)
		}
	}()

	accepted := m.toolCall
	switch {
	case m.problem != nil:
		r = response{status: http.StatusBadRequest, body: errorReply(m.ID, *m.problem)}
	case accepted == nil || !s.serves(ctx, call.Caller, accepted.name):
		request := &libraryRequest{caller: call.Caller}
		r = askMCPGo(context.WithValue(ctx, libraryRequestKey{}, request))
		accepted = request.accepted
	}
	if accepted == nil {
		if m.needsAudit() {
			audited = true
			s.auditRefusal(call, m, s.whyRefused(ctx, call, m))
		}
		return r
	}

	call.Client = m
	reply, err := s.Call(ctx, call, accepted.name, accepted.arguments)
	audited = true
	if err != nil {
		return s.results.refusal(m.ID, accepted, err)
	}
	return s.results.reply(m.ID, accepted, reply)
}

// logPanic gives the panic's value to neither the client nor the log, since it may hold data.
func (s *Server) logPanic(requestID string, value any) {
	s.logger.Error("panic while answering a message",
		"request_id", requestID, "type", fmt.Sprintf("%T", value), "stack", string(debug.Stack()))
}

func (s *Server) answerPanic(call query.Call, m *message, value any, audited bool) response {
	s.logPanic(call.RequestID, value)
	if m.needsAudit() && !audited {
		s.auditRefusal(call, m, fault.From(nil))
	}
	return response{status: http.StatusInternalServerError, body: errorReply(m.ID, internalError())}
}

func internalError() mcp.JSONRPCErrorDetails {
	return mcp.JSONRPCErrorDetails{Code: mcp.INTERNAL_ERROR, Message: fault.From(nil).Error()}
}

// whyRefused finds the cause to audit for a call that got a protocol error. mcp-go reports none.
func (s *Server) whyRefused(ctx context.Context, call query.Call, m *message) error {
	if _, err := s.permitted(ctx, call.Caller, m.toolName()); err != nil {
		return err
	}
	return fault.New(fault.InvalidArgument, "the call is malformed")
}

// auditRefusal audits a call that reached no tool. Its reply is a protocol error with
// no data, so the error that Refuse returns for it is not needed.
func (s *Server) auditRefusal(call query.Call, m *message, cause error) {
	call.Tool, call.Client = s.auditName(m.toolName()), m
	if json.Valid(m.raw) {
		call = withRequest(call, member(member(m.raw, "params"), "arguments"))
	}
	_ = s.service.Refuse(call, cause)
}

// withRequest notes which datasets a call asked for, whose tool will not read its arguments.
func withRequest(call query.Call, rawArguments []byte) query.Call {
	var named struct {
		Dataset, Table, SQL, Connection string
		Query                           struct{ Dataset string }
	}
	_ = json.Unmarshal(rawArguments, &named) // any of them may be malformed
	return call.ForDataset(cmp.Or(named.Dataset, named.Table, named.Query.Dataset)).ForSQL(named.SQL, named.Connection)
}
