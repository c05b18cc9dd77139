package tools

import (
	"bytes"
	"encoding/json"
	"mime"
	"net/http"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
)

// toolCall is a tools/call request that the protocol allows.
type toolCall struct {
	name      string
	arguments json.RawMessage
	// modernRevision is the revision that the call names in _meta, as calls do from 2026-07-28 on. It is empty for older ones.
	modernRevision string
}

// parseToolCall reads a tools/call message as clients write it: on any revision, with any spacing and
// order. It returns nil for one that is malformed or has other members, and mcp-go then judges it.
// mcp-go's session, goroutine and repeated decoding cost a fifth of the time of a key lookup.
func parseToolCall(raw []byte) *toolCall {
	var (
		parsed  toolCall
		version string
		meta    *mcp.Meta
		skipped json.RawMessage
	)
	decoder := json.NewDecoder(bytes.NewReader(raw))
	readParam := func(name string) bool {
		switch name {
		case "name":
			return decoder.Decode(&parsed.name) == nil
		case "arguments":
			return decoder.Decode(&parsed.arguments) == nil
		case "_meta":
			return decoder.Decode(&meta) == nil
		}
		return false
	}
	wellFormed := readObject(decoder, func(name string) bool {
		switch name {
		case "jsonrpc":
			return decoder.Decode(&version) == nil
		case "id", "method": // readMessage has them
			return decoder.Decode(&skipped) == nil
		case "params":
			return readObject(decoder, readParam)
		}
		return false
	})
	if !wellFormed || version != mcp.JSONRPC_VERSION {
		return nil
	}
	if revision := meta.ProtocolVersion(); mcp.IsModernProtocol(revision) {
		if !mcp.IsValidProtocolVersion(revision) || meta.ClientCapabilities() == nil {
			return nil
		}
		parsed.modernRevision = revision
	}
	return &parsed
}

// readObject has readValue consume the value of each member. Unlike json.Unmarshal it keeps the case of
// names and refuses a repeated one, so that a proxy and the gateway cannot read different calls.
func readObject(decoder *json.Decoder, readValue func(name string) bool) bool {
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') {
		return false
	}
	seen := make([]string, 0, 4)
	for decoder.More() {
		token, err := decoder.Token()
		name, _ := token.(string)
		if err != nil || slices.Contains(seen, name) || !readValue(name) {
			return false
		}
		seen = append(seen, name)
	}
	_, err := decoder.Token()
	return err == nil
}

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
