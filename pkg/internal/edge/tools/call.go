package tools

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
)

// plainCall returns the call in a request that needs nothing of the library,
// whose session, goroutine and three decodings cost a fifth of a key lookup's
// time here. That is a permitted call in compact JSON, of a revision that has
// no rules for headers and _meta. The library gets anything else.
func (s *Server) plainCall(ctx context.Context, header http.Header, m *message) (request mcp.CallToolRequest, ok bool) {
	revision := header.Get(mcp.HeaderProtocolVersion)
	if m.Method.name != mcp.MethodToolsCall || header.Get("Content-Type") != "application/json" ||
		revision != "" && (!mcp.IsValidProtocolVersion(revision) || mcp.IsModernProtocol(revision)) {
		return request, false
	}
	envelope := compactMembers(m.raw, "jsonrpc", "id", "method", "params")
	params := compactMembers(envelope["params"], "name", "arguments", "_meta")
	if string(envelope["jsonrpc"]) != `"2.0"` || json.Unmarshal(params["name"], &request.Params.Name) != nil {
		return request, false
	}
	if raw := params["_meta"]; raw != nil {
		var meta mcp.Meta
		if json.Unmarshal(raw, &meta) != nil || meta.ProtocolVersion() != "" {
			return request, false
		}
	}
	request.Params.RawArguments = params["arguments"]
	t := s.find(request.Params.Name)
	return request, t != nil && t.servedTo(exchangeFrom(ctx).call.Caller)
}

// compactMembers returns nil unless raw is an object with only known names. Its
// length shows that no name is repeated, which the decoder does not tell.
func compactMembers(raw []byte, known ...string) map[string]json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(raw, &members) != nil {
		return nil
	}
	length := len("{")
	for name, value := range members {
		if !slices.Contains(known, name) {
			return nil
		}
		length += len(name) + len(value) + len(`"":,`)
	}
	if length != len(raw) {
		return nil
	}
	return members
}

func resultReply(id mcp.RequestId, result *mcp.CallToolResult) []byte {
	reply, _ := json.Marshal(mcp.JSONRPCResponse{JSONRPC: mcp.JSONRPC_VERSION, ID: id, Result: result}) // holds only text and numbers
	return append(reply, '\n')
}
