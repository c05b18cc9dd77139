package result

import (
	"bytes"
	"encoding/base64"
	"math"
	"strconv"
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/jsonquote"
	"warehouse-mcp/pkg/internal/redact"
)

// What a reader that holds numbers as doubles keeps exactly.
const (
	maxSafeInteger = 1<<53 - 1
	maxSafeDigits  = 15
)

// Null writes NULL.
func (b *Builder) Null() {
	if b.begin() {
		b.buf = append(b.buf, "null"...)
	}
}

// Bool writes a boolean.
func (b *Builder) Bool(v bool) {
	if b.begin() {
		b.buf = strconv.AppendBool(b.buf, v)
	}
}

// Int writes an integer, as a string if a double would round it.
func (b *Builder) Int(v int64) {
	if v > maxSafeInteger || v < -maxSafeInteger {
		b.String(strconv.FormatInt(v, 10))
	} else if b.begin() {
		b.buf = strconv.AppendInt(b.buf, v, 10)
	}
}

// Number writes an integer or decimal of any length, given as digits with an
// optional minus sign and fraction. It keeps every digit. Other text, such as
// NaN, becomes a string.
func (b *Builder) Number(digits []byte) {
	if !fitsDouble(digits) {
		b.Text(digits)
	} else if b.begin() {
		b.buf = append(b.buf, digits...)
	}
}

func fitsDouble(number []byte) bool {
	const longest = 300 // a longer fraction could underflow
	unsigned := number
	if len(number) > 0 && number[0] == '-' {
		unsigned = number[1:]
	}
	whole, fraction := unsigned[:countDigits(unsigned)], []byte(nil)
	if rest := unsigned[len(whole):]; len(rest) > 0 {
		if fraction = rest[1:]; rest[0] != '.' || len(fraction) == 0 || countDigits(fraction) < len(fraction) {
			return false
		}
	}
	if len(number) > longest || len(whole) == 0 || len(whole) > 1 && whole[0] == '0' {
		return false
	}
	if len(whole)+len(fraction) <= maxSafeDigits {
		return true
	}
	fraction = bytes.TrimRight(fraction, "0")
	switch {
	case len(fraction) == 0:
		const maxSafe = "9007199254740991"
		return len(whole) < len(maxSafe) || len(whole) == len(maxSafe) && string(whole) <= maxSafe
	case whole[0] == '0':
		return len(bytes.TrimLeft(fraction, "0")) <= maxSafeDigits
	default:
		return len(whole)+len(fraction) <= maxSafeDigits
	}
}

// countDigits counts those that text starts with.
func countDigits(text []byte) (n int) {
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return n
}

// Float writes a float of 32 or 64 bits in the fewest digits that identify it.
func (b *Builder) Float(v float64, bits int) {
	switch {
	case math.IsNaN(v):
		b.String("NaN")
	case math.IsInf(v, 1):
		b.String("Infinity")
	case math.IsInf(v, -1):
		b.String("-Infinity")
	case b.begin():
		format := byte('f')
		if size := math.Abs(v); size != 0 && (size < 1e-6 || size > maxSafeInteger) {
			format = 'e'
		}
		b.buf = strconv.AppendFloat(b.buf, v, format, -1, bits)
	}
}

// String is Text for a string.
func (b *Builder) String(text string) { b.Text([]byte(text)) }

// Text writes a string. It redacts before it cuts, so that no cut leaves half
// an address behind.
func (b *Builder) Text(text []byte) {
	if !b.begin() {
		return
	}
	if len(text) <= b.caps.MaxCellChars && isPlain(text) {
		b.buf = append(append(append(b.buf, '"'), text...), '"')
		return
	}
	if b.caps.RedactEmails && (b.cells > len(b.keepsEmails) || !b.keepsEmails[b.cells-1]) {
		var count int
		text, count = redact.EmailsInHead(text, utf8.UTFMax*(b.caps.MaxCellChars+1))
		if count > 0 {
			b.rowRedactions++
		}
	}
	if head, cut := prefix(text, b.caps.MaxCellChars); cut {
		text = withEllipsis(head)
		if b.depth == 0 { // a nested cell is counted when it closes
			b.rowCut++
		}
	}
	b.buf = jsonquote.Append(b.buf, text)
}

// Bytes writes binary data as base64.
func (b *Builder) Bytes(data []byte) {
	b.Text(base64.StdEncoding.AppendEncode(nil, data[:min(len(data), b.caps.MaxCellChars)]))
}
