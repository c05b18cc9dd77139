package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"

	"warehouse-mcp/pkg/internal/observe/tracing"
)

// message is what the transports must know of a JSON-RPC message before the
// library sees it. It is decoded by the same rules as the library's envelope,
// so the two cannot disagree on a repeated or oddly cased name.
type message struct {
	ID     mcp.RequestId `json:"id"`
	Method method        `json:"method"`

	raw []byte
	// header is that of the HTTP request. It is nil over stdio.
	header http.Header
	// problem is set for a message that is refused without asking the library.
	problem *mcp.JSONRPCErrorDetails
	// toolCall is set for a call that needs no further check by the library.
	toolCall *toolCall
}

type method struct {
	name mcp.MCPMethod
	// everCall says that some "method" member was tools/call, even if a repeated one names another method.
	everCall bool
}

func (m *method) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, &m.name)
	m.everCall = m.everCall || m.name == mcp.MethodToolsCall
	return err
}

func readMessage(raw []byte) *message {
	m := &message{raw: bytes.TrimSpace(bytes.TrimPrefix(raw, []byte("\ufeff")))}
	var err error
	if call, id := parseToolCall(m.raw); call != nil {
		m.ID, m.Method, m.toolCall = id, method{name: mcp.MethodToolsCall, everCall: true}, call
	} else {
		err = json.Unmarshal(m.raw, m)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return m.reject(mcp.PARSE_ERROR, "the message is not valid JSON: "+syntax.Error())
	}
	id, _ := m.ID.Value().(string)
	switch {
	case len(id) > maxIDBytes:
		m.ID = mcp.RequestId{}
		return m.reject(mcp.INVALID_REQUEST, fmt.Sprintf("the id is over %d bytes", maxIDBytes))
	case m.raw[0] == '[':
		return m.reject(mcp.INVALID_REQUEST, "batches are not supported: send each message by itself")
	case err != nil, m.ID.IsNil() && m.Method.name == "":
		return m.reject(mcp.INVALID_REQUEST,
			"a message must be an object with a string for its method, and a string or number for its id")
	case m.ID.IsNil() && m.Method.everCall:
		return m.reject(mcp.INVALID_REQUEST, "tools/call needs an id")
	case hasTooManyValues(m.raw):
		return m.reject(mcp.INVALID_REQUEST, fmt.Sprintf("the message has more than %d JSON values", maxValues))
	}
	return m
}

func (m *message) reject(code int, text string) *message {
	m.problem, m.toolCall = &mcp.JSONRPCErrorDetails{Code: code, Message: text}, nil
	return m
}

func (m *message) isNotification() bool { return m.problem == nil && m.ID.IsNil() }

// needsAudit counts what cannot be read as a call too, since it may have been one.
func (m *message) needsAudit() bool { return m.Method.everCall || m.problem != nil }

// toolName returns the name that a call's body gives, if it gives one.
func (m *message) toolName() string {
	var call struct {
		Params struct {
			Name string `json:"name"`
		} `json:"params"`
	}
	_ = json.Unmarshal(m.raw, &call) // a malformed call may have no name
	return call.Params.Name
}

// Traceparents implements tracing.Client.
func (m *message) Traceparents() (call, transport string) {
	if m.toolCall != nil || json.Valid(m.raw) {
		if value := member(member(member(m.raw, "params"), "_meta"), tracing.Traceparent); isString(value) {
			call = unquote(value)
		}
	}
	return call, m.header.Get(tracing.Traceparent)
}

func errorReply(id mcp.RequestId, details mcp.JSONRPCErrorDetails) []byte {
	reply, _ := json.Marshal(mcp.JSONRPCError{JSONRPC: mcp.JSONRPC_VERSION, ID: id, Error: details}) // holds only text and numbers
	return append(reply, '\n')
}
