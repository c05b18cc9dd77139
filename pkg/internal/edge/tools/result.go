package tools

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/jsonquote"
	"warehouse-mcp/pkg/internal/query"
)

// resultWriter renders the outcome of a tool as a JSON-RPC reply. It writes the envelope itself,
// because each of mcp-go's nested encoders would scan and copy the rows again.
type resultWriter struct {
	// modernMeta is the member of _meta by which a result names the server, from revision 2026-07-28 on.
	modernMeta string
}

func newResultWriter(server mcp.Implementation) resultWriter {
	var meta mcp.Meta
	meta.SetServerInfo(server)
	encoded, _ := json.Marshal(&meta) // holds only text
	return resultWriter{modernMeta: string(encoded[1 : len(encoded)-1])}
}

// reply renders a reply twice: as text for the model, and as structured content for programs. A chart's PNG follows the text.
func (w resultWriter) reply(id mcp.RequestId, call *toolCall, reply query.Reply) response {
	content, err := reply.JSON()
	if err != nil {
		return w.refusal(id, call, err)
	}
	var image, meta string
	if drawn, ok := reply.(*query.Chart); ok {
		image = `,{"type":"image","mimeType":"image/png","data":"` + base64.StdEncoding.EncodeToString(drawn.Picture.PNG) + `"}`
		meta = `"` + svgKey + `":` + string(jsonquote.Append(nil, drawn.Picture.SVG))
	}
	out := w.open(id, call, meta, len(`"`))
	out.WriteByte('"')
	between := `"}` + image + `]` + resultType(call) + `,"structuredContent":`
	return response{status: http.StatusOK, body: out.Bytes(), content: content, between: between}
}

// refusal renders an error as a result, not as a protocol error, so that the model gets to read it.
func (w resultWriter) refusal(id mcp.RequestId, call *toolCall, err error) response {
	text, _ := json.Marshal(fault.From(err).Error()) // a string always encodes
	out := w.open(id, call, "", len(text))
	out.Write(text)
	out.WriteString(`}],"isError":true` + resultType(call) + "}}\n")
	return response{status: http.StatusOK, body: out.Bytes()}
}

// open writes a result up to the value of its text content, and leaves room for contentBytes more.
// meta is empty, or a member for the result's _meta.
func (w resultWriter) open(id mcp.RequestId, call *toolCall, meta string, contentBytes int) *bytes.Buffer {
	const envelopeBytes = 160
	encodedID, _ := id.MarshalJSON() // a string or a number
	out := bytes.NewBuffer(make([]byte, 0, envelopeBytes+len(encodedID)+len(w.modernMeta)+len(meta)+contentBytes))
	out.WriteString(`{"jsonrpc":"2.0","id":`)
	out.Write(encodedID)
	out.WriteString(`,"result":{`)
	if call.modernRevision != "" && meta != "" {
		meta += "," + w.modernMeta
	} else if call.modernRevision != "" {
		meta = w.modernMeta
	}
	if meta != "" {
		out.WriteString(`"_meta":{`)
		out.WriteString(meta)
		out.WriteString(`},`)
	}
	out.WriteString(`"content":[{"type":"text","text":`)
	return out
}

func resultType(call *toolCall) string {
	if call.modernRevision == "" {
		return ""
	}
	return `,"resultType":"complete"`
}
