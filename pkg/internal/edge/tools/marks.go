package tools

import (
	"bytes"
	"crypto/rand"
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"
)

// marks keep a result's JSON out of the library's encoders, each of which would
// scan and copy it again. The library wraps a random mark in the envelope that
// the client's revision wants, and fill puts the result in its place. A client
// never sees the mark, so it cannot plant one in its id.
type marks struct {
	text   string
	quoted []byte
}

func newMarks() marks {
	mark := rand.Text()
	return marks{text: mark, quoted: []byte(`"` + mark + `"`)}
}

func (m marks) result() *mcp.CallToolResult {
	return mcp.NewToolResultStructured(m.text, m.text)
}

// fill scans the result once, to quote it as the text content.
func (m marks) fill(reply, result []byte) []byte {
	filled := bytes.NewBuffer(make([]byte, 0, len(reply)+len(result)*5/2))
	for {
		before, after, found := bytes.Cut(reply, m.quoted)
		filled.Write(before)
		switch {
		case !found:
			return filled.Bytes()
		case bytes.HasSuffix(before, []byte(`"structuredContent":`)):
			filled.Write(result)
		default:
			encoder := json.NewEncoder(filled)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(string(result)) // a string into a buffer cannot fail
			filled.Truncate(filled.Len() - len("\n"))
		}
		reply = after
	}
}
