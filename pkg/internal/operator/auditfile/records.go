package auditfile

import (
	"bytes"
	"encoding/json"
	"regexp"
)

var (
	// recordStart cannot stand inside a JSON string, where its quotes would be escaped.
	recordStart   = []byte(`{"event":"`)
	attributesKey = []byte(`"attributes":`)
	// rewrittenCall is for a line that is not whole.
	rewrittenCall = regexp.MustCompile(`"event": *"(tool_call|withheld)"`)
)

// findRecords visits the records in a line. There are several if a process died in mid-line and the next one wrote on.
func (r *reader) findRecords(line Record) {
	text, recordsBefore := line.Text, r.records
	start := nextStart(text, 0)
	switch head := bytes.TrimSpace(text[:start]); {
	case len(head) == 0:
	case endsInSeal(head), isTornStart(head, line.Unterminated || start < len(text)) && !r.fileLooksForeign():
		r.deliver(line, 0, start)
	case isRewritten(head):
		r.deliver(line, bytes.IndexByte(text, '{'), start)
	}
	for start < len(text) {
		end := nextStart(text, start+1)
		r.deliver(line, start, end)
		start = end
	}
	if r.records == recordsBefore && len(bytes.TrimSpace(text)) > 0 {
		r.skipped.Lines++
	}
}

func (r *reader) deliver(line Record, start, end int) {
	text := line.Text[start:end]
	isCut := line.Unterminated || end < len(line.Text)
	line.Text, line.Unterminated = bytes.TrimRight(text, " \t\r\n"), isCut && !bytes.HasSuffix(text, []byte("\r"))
	r.records++
	if r.visitErr == nil {
		r.visitErr = r.visit(line)
	}
}

// nextStart returns where the next record starts, or the length of text.
func nextStart(text []byte, from int) int {
	start := indexFrom(text, from)
	for start < len(text) && bytes.HasSuffix(text[:start], attributesKey) {
		// This is an attribute named event, unless a line was torn at just this place and a whole record follows.
		end := indexFrom(text, start+1)
		if rest := bytes.TrimSpace(text[start:end]); endsInSeal(rest) && json.Valid(rest) {
			break
		}
		start = end
	}
	return start
}

func indexFrom(text []byte, from int) int {
	if i := bytes.Index(text[from:], recordStart); i >= 0 {
		return from + i
	}
	return len(text)
}

// isRewritten is for a line that a log store or a script wrote anew, with spaces, escapes or its fields in another order.
// Any program that reads JSON would take it for the gateway's, so it must not pass for another log's.
func isRewritten(text []byte) bool {
	start := bytes.IndexByte(text, '{')
	if start < 0 {
		return false
	}
	var line struct{ Event, Chain, MAC string }
	if err := json.Unmarshal(text[start:], &line); err != nil {
		return rewrittenCall.Match(text[start:])
	}
	return line.Event == "tool_call" || line.Event == "withheld" || line.Event != "" && line.Chain != "" && line.MAC != ""
}

func endsInSeal(text []byte) bool {
	const macKey, macDigits, end = `,"mac":"`, 32, `"}`
	mac := len(text) - len(end) - macDigits
	return mac > 0 && bytes.HasSuffix(text, []byte(end)) && bytes.HasSuffix(text[:mac], []byte(macKey))
}

// isTornStart is for a record that was cut within its first bytes. A brace on a line of its own is another program's JSON.
func isTornStart(text []byte, isCut bool) bool {
	return bytes.HasPrefix(recordStart, text) && (len(text) > 1 || len(text) == 1 && isCut)
}
