// Package jsonquote owns the writing of JSON strings where each call or each cell needs it. It writes what
// encoding/json does without its escapes for HTML, at a fraction of the cost.
package jsonquote

import (
	"strings"
	"unicode/utf8"
)

// plain marks the ASCII characters that need no escape.
var plain = func() (plain [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		plain[c] = c != '"' && c != '\\'
	}
	return plain
}()

// Append appends text as a JSON string, which is valid UTF-8 even if text is not.
func Append[T string | []byte](out []byte, text T) []byte {
	out = append(out, '"')
	copied := 0
	for i := 0; i < len(text); {
		if plain[text[i]] {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(string(text[i:min(i+utf8.UTFMax, len(text))]))
		if size == 1 || r == '\u2028' || r == '\u2029' {
			out, copied = appendEscape(append(out, text[copied:i]...), r), i+size
		}
		i += size
	}
	return append(append(out, text[copied:]...), '"')
}

// AppendList appends a JSON array of strings.
func AppendList(out []byte, texts []string) []byte {
	out = append(out, '[')
	for i, text := range texts {
		if i > 0 {
			out = append(out, ',')
		}
		out = Append(out, text)
	}
	return append(out, ']')
}

func appendEscape(out []byte, r rune) []byte {
	if i := strings.IndexRune("\"\\\b\f\n\r\t", r); i >= 0 {
		return append(out, '\\', `"\bfnrt`[i])
	}
	const hex = "0123456789abcdef"
	return append(out, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}
