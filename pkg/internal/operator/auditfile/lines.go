package auditfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// maxLineBytes is far above any audit line, and keeps a wrong file from filling memory.
const maxLineBytes = 16 << 20

// readLines passes on each line of r.text, and returns how many had an end.
func (r *reader) readLines(file string) (int, error) {
	// held is the part of the present line that is no longer in the buffer.
	held := Record{File: file, Line: 1}
	for r.visitErr == nil {
		chunk, err := r.text.ReadSlice('\n')
		// A power loss leaves NULs where blocks were not written, and the next record follows them at once.
		for nul := bytes.IndexByte(chunk, 0); nul >= 0; nul = bytes.IndexByte(chunk, 0) {
			r.endLine(&held, chunk[:nul], true)
			chunk = bytes.TrimLeft(chunk[nul:], "\x00")
		}
		switch {
		case err == nil:
			r.endLine(&held, chunk, false)
			held.Line++
		case errors.Is(err, bufio.ErrBufferFull):
			r.hold(&held, chunk)
		default:
			r.endLine(&held, chunk, true)
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return held.Line - 1, err
		}
	}
	return held.Line - 1, nil
}

func (r *reader) endLine(held *Record, rest []byte, unterminated bool) {
	if len(held.Text) > 0 {
		held.Text = append(held.Text, rest...)
		rest, held.Text = held.Text, held.Text[:0]
	}
	r.unwrap(Record{File: held.File, Line: held.Line, Text: rest, Unterminated: unterminated})
}

// hold adds to an unfinished line. Of one that is too long it passes on all but the last record.
func (r *reader) hold(line *Record, more []byte) {
	if len(line.Text)+len(more) > maxLineBytes {
		cut := bytes.LastIndex(line.Text, recordStart)
		if cut < len(line.Text)/2 {
			cut = len(line.Text)
		}
		r.findRecords(Record{File: line.File, Line: line.Line, Text: line.Text[:cut], Unterminated: true})
		line.Text = append(line.Text[:0], line.Text[cut:]...)
	}
	line.Text = append(line.Text, more...)
}
