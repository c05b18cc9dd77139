package auditfile

import (
	"bytes"
	"encoding/json"
	"strings"
)

// piece is a line of a container runtime's log file. Runtimes split a program's line at 16 KB.
type piece struct {
	text   []byte
	stream int
	isLast bool
}

// streams indexes reader.split.
var streams = map[string]int{"stdout": 0, "stderr": 1}

// unwrap takes a line out of a container runtime's format, if it is in one, and joins it to its other pieces.
func (r *reader) unwrap(line Record) {
	p, isPiece := criPiece(line.Text)
	if !isPiece {
		p, isPiece = dockerPiece(line.Text)
	}
	// A rotation may fall between two pieces. Any other start of a file ends what the last one left open.
	if line.Line == 1 && (!isPiece || bytes.HasPrefix(p.text, recordStart)) {
		r.endSplitLines()
	}
	if !isPiece {
		r.findRecords(line)
		return
	}
	joined := &r.split[p.stream]
	if len(joined.Text) == 0 {
		joined.File, joined.Line = line.File, line.Line
	}
	r.hold(joined, p.text)
	if p.isLast || line.Unterminated {
		joined.Unterminated = line.Unterminated
		if joined.Line == 1 && lacksStart(joined.Text) {
			r.skipped.Lines++
		} else {
			r.findRecords(*joined)
		}
		joined.Text = joined.Text[:0]
	}
}

// lacksStart is for a file's first line, whose first pieces may be in a rotated file that is gone.
func lacksStart(text []byte) bool {
	return !bytes.HasPrefix(text, []byte("{")) && nextStart(text, 0) == len(text)
}

func (r *reader) endSplitLines() {
	for i, line := range r.split {
		line.Unterminated = true
		r.findRecords(line)
		r.split[i].Text = line.Text[:0]
	}
}

// criPiece reads Kubernetes' format: "2026-03-01T09:00:00.123456789Z stderr F text", with P for a piece that is not the last.
func criPiece(line []byte) (piece, bool) {
	if len(line) <= len("2026-03-01T") || line[4] != '-' || line[10] != 'T' {
		return piece{}, false
	}
	space := []byte(" ")
	_, rest, _ := bytes.Cut(line, space)
	name, rest, _ := bytes.Cut(rest, space)
	tag, text, _ := bytes.Cut(bytes.TrimRight(rest, "\r\n"), space)
	stream, isStream := streams[string(name)]
	return piece{text, stream, string(tag) == "F"}, isStream && (string(tag) == "F" || string(tag) == "P")
}

// dockerPiece reads Docker's json-file format, in which only a line's last piece has its line end.
func dockerPiece(line []byte) (piece, bool) {
	if !bytes.HasPrefix(line, []byte(`{"log":"`)) {
		return piece{}, false
	}
	var entry struct{ Log, Stream string }
	if json.Unmarshal(line, &entry) != nil {
		// Docker's own line is torn. Left escaped, the record in it would pass for another program's line.
		const escapedStart = `{"log":"{\"event\":\"`
		if rest, isRecord := bytes.CutPrefix(line, []byte(escapedStart)); isRecord {
			return piece{append(bytes.Clone(recordStart), rest...), streams["stderr"], true}, true
		}
		return piece{}, false
	}
	return piece{[]byte(entry.Log), streams[entry.Stream], strings.HasSuffix(entry.Log, "\n")}, true
}
