package seal

import (
	"bytes"
	"regexp"
	"strconv"
)

// Line is what a line's seal claims. Only Key.Matches says whether it is true.
type Line struct {
	Link
	Prev MAC
	// covered is the part of the line that MAC is over.
	covered []byte
}

// Parse reads the seal at the end of a line, which has no newline.
func Parse(text []byte) (line Line, ok bool) {
	if line.covered, ok = cutHex(text, macField, line.MAC[:], lineEnd); !ok {
		return Line{}, false
	}
	rest, ok := cutHex(line.covered, prevField, line.Prev[:], `"`)
	if !ok {
		return Line{}, false
	}
	beforeSeq := bytes.TrimRight(rest, "0123456789")
	seq, err := strconv.ParseUint(string(rest[len(beforeSeq):]), 10, 63)
	if _, ok = cutHex(beforeSeq, chainField, line.Chain[:], seqField); !ok || err != nil {
		return Line{}, false
	}
	line.Seq = seq
	return line, true
}

// isHexDigit is a table, since a processor cannot predict a comparison of random digits.
var isHexDigit = func() (table [256]bool) {
	for _, c := range "0123456789abcdef" {
		table[c] = true
	}
	return table
}()

// cutHex takes a prefix, as many hex digits as fill value, and a suffix from the end of text.
func cutHex(text []byte, prefix string, value []byte, suffix string) (rest []byte, ok bool) {
	text, ok = bytes.CutSuffix(text, []byte(suffix))
	if !ok || len(text) < len(value) {
		return nil, false
	}
	copy(value, text[len(text)-len(value):])
	for _, c := range value {
		if !isHexDigit[c] {
			return nil, false
		}
	}
	return bytes.CutSuffix(text[:len(text)-len(value)], []byte(prefix))
}

var (
	macStart = regexp.MustCompile(`"prev":"[0-9a-f]{32}","mac":"`)
	// cutMAC allows for a line of the server's own log, which may share a full disk's last line.
	cutMAC    = regexp.MustCompile(`^([0-9a-f]{0,32}|[0-9a-f]{32}")(time=.*)?$`)
	wholeTail = regexp.MustCompile(`[0-9a-f]{32}"}$`)
)

// IsDamaged tells, of a line that Parse refuses, whether it was once sealed to its end.
// No write that is cut short leaves such a line.
func IsDamaged(text []byte) bool {
	if at := macStart.FindIndex(text); at != nil {
		return !cutMAC.Match(text[at[1]:])
	}
	return wholeTail.Match(text)
}
