package tools

import (
	"encoding/json"
	"mime"
	"net/http"
	"slices"
	"strconv"

	"github.com/mark3labs/mcp-go/mcp"
)

// toolCall is a tools/call request that the protocol allows.
type toolCall struct {
	name      string
	arguments json.RawMessage
	// modernRevision is the revision that the call names in _meta, as calls do from 2026-07-28 on. It is empty for older ones.
	modernRevision string
}

// parseToolCall reads a tools/call message as clients write it: on any revision, with any spacing and order. It returns
// nil for any other message, and for a call that is malformed or has other members, which mcp-go then judges.
// mcp-go's session, goroutine and repeated decoding cost a fifth of the time of a key lookup.
func parseToolCall(raw []byte) (_ *toolCall, id mcp.RequestId) {
	if hasTooManyValues(raw) || !json.Valid(raw) {
		return nil, id
	}
	envelope, ok := readObject(raw, "jsonrpc", "method", "id", "params")
	if !ok || !isText(envelope[0], mcp.JSONRPC_VERSION) || !isText(envelope[1], string(mcp.MethodToolsCall)) {
		return nil, id
	}
	if number, err := strconv.ParseInt(string(envelope[2]), 10, 64); err == nil {
		id = mcp.NewRequestId(number)
	} else if id.UnmarshalJSON(envelope[2]) != nil {
		return nil, id
	}
	return parseParams(envelope[3]), id
}

func parseParams(raw json.RawMessage) *toolCall {
	params, ok := readObject(raw, "name", "arguments", "_meta")
	if !ok || !isString(params[0]) {
		return nil
	}
	call := &toolCall{name: unquote(params[0]), arguments: params[1]}
	if params[2] == nil {
		return call
	}
	var meta *mcp.Meta
	if json.Unmarshal(params[2], &meta) != nil {
		return nil
	}
	if revision := meta.ProtocolVersion(); mcp.IsModernProtocol(revision) {
		if !mcp.IsValidProtocolVersion(revision) || meta.ClientCapabilities() == nil {
			return nil
		}
		call.modernRevision = revision
	}
	return call
}

// readObject gives the values of those members, if a valid JSON value is an object with no others. Unlike json.Unmarshal
// it keeps the case of names and refuses a repeated one, so that a proxy and the gateway cannot read different calls.
func readObject(raw json.RawMessage, names ...string) (values []json.RawMessage, ok bool) {
	if !isObject(raw) {
		return nil, false
	}
	values = make([]json.RawMessage, len(names))
	for name, value := range members(raw) {
		i := slices.Index(names, name)
		if i < 0 || values[i] != nil {
			return nil, false
		}
		values[i] = value
	}
	return values, true
}

func isText(raw json.RawMessage, text string) bool { return isString(raw) && unquote(raw) == text }

// matchesHeaders reports whether the headers of an HTTP request are those that the protocol demands for the call.
func (c *toolCall) matchesHeaders(header http.Header) bool {
	if !isJSON(header.Get("Content-Type")) {
		return false
	}
	revision := header.Get(mcp.HeaderProtocolVersion)
	if c.modernRevision == "" {
		return revision == "" || mcp.IsValidProtocolVersion(revision) && !mcp.IsModernProtocol(revision)
	}
	name := func() (string, bool) { return c.name, true }
	return revision == c.modernRevision && header.Get(mcp.HeaderLastEventID) == "" &&
		mcp.ValidateStandardHeadersFunc(header.Get, revision, mcp.MethodToolsCall, name) == nil
}

func isJSON(contentType string) bool {
	if contentType == jsonType {
		return true
	}
	mediaType, _, err := mime.ParseMediaType(contentType)
	return err == nil && mediaType == jsonType
}
