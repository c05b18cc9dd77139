package tools

import (
	"bytes"
	"io"

	"warehouse-mcp/pkg/internal/query"
)

// pieceBytes is how much of a reply is rendered at a time.
const pieceBytes = query.SmallReplyBytes

// response is the reply to one message. Stdio ignores its HTTP status.
type response struct {
	status int
	// body is all of a reply that has no content.
	body []byte
	// content is a tool's reply in compact JSON, which is sent twice: after body as a string, and after between as
	// it is. It is rendered as it is sent, so a client that reads slowly holds only the one copy.
	content []byte
	between string
}

const afterContent = "}}\n"

func (r response) size() int {
	if r.content == nil {
		return len(r.body)
	}
	escapes := bytes.Count(r.content, []byte(`"`)) + bytes.Count(r.content, []byte(`\`))
	return len(r.body) + 2*len(r.content) + escapes + len(r.between) + len(afterContent)
}

// held is the memory that the reply takes while it is sent.
func (r response) held() int { return cap(r.body) + cap(r.content) + len(r.between) }

// whole renders the reply in one piece.
func (r response) whole() []byte {
	last, _ := r.writeAllButLast(io.Discard, make([]byte, 0, r.size())) // nothing is written
	return last
}

// writeAllButLast writes the reply in pieces that fill the empty buffer piece, and returns the last one unwritten.
// The buffer must have room for two bytes.
func (r response) writeAllButLast(w io.Writer, piece []byte) (last []byte, err error) {
	if r.content == nil {
		return r.body, nil
	}
	piece = append(piece, r.body...)
	// makeRoom sends the piece unless it has room for n more bytes.
	makeRoom := func(n int) bool {
		if err == nil && cap(piece)-len(piece) < n {
			_, err = w.Write(piece)
			piece = piece[:0]
		}
		return err == nil
	}
	for rest := r.content; len(rest) > 0 && makeRoom(2); {
		n := min(len(rest), (cap(piece)-len(piece))/2)
		piece, rest = appendEscaped(piece, rest[:n]), rest[n:]
	}
	for _, rest := range [][]byte{[]byte(r.between), r.content, []byte(afterContent)} {
		for len(rest) > 0 && makeRoom(1) {
			n := min(len(rest), cap(piece)-len(piece))
			piece, rest = append(piece, rest[:n]...), rest[n:]
		}
	}
	return piece, err
}

// backslashes is 1 for the bytes that need one. Compact JSON has no control characters.
var backslashes = [256]uint8{'"': 1, '\\': 1}

// appendEscaped needs room for twice the text. It does not branch on a byte, since quotes come too irregularly to be predicted.
func appendEscaped(out, text []byte) []byte {
	end := len(out)
	out = out[:end+2*len(text)]
	for _, c := range text {
		out[end] = '\\'
		end += int(backslashes[c])
		out[end] = c
		end++
	}
	return out[:end]
}
