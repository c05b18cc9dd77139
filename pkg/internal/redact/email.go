package redact

import (
	"bytes"
	"math"
	"unicode/utf8"
)

// Emails replaces what EmailPattern matches, and counts the replacements. It
// runs on every string of every result, so it looks only around each @ and
// takes linear time. With no match it returns text itself.
func Emails(text []byte) ([]byte, int) { return EmailsInHead(text, math.MaxInt) }

// EmailsInHead is Emails for a reader of no more than the first size bytes. It
// stops there, so a huge text is not copied.
func EmailsInHead(text []byte, size int) ([]byte, int) {
	var out []byte
	count, copied := 0, 0
	for next := 0; ; {
		offset := bytes.IndexByte(text[next:], '@')
		if offset < 0 {
			break
		}
		at := next + offset
		next = at + 1
		local, domain := localLength(text[copied:at]), domainLength(text[next:])
		if local == 0 || domain == 0 {
			continue
		}
		if len(out)+at-local-copied >= size {
			break
		}
		out = append(append(out, text[copied:at-local]...), Email...)
		next += domain
		copied = next
		count++
	}
	rest := text[copied:]
	if rest = rest[:min(len(rest), max(size-len(out), 0))]; count == 0 {
		return rest, 0
	}
	return append(out, rest...), count
}

// localLength measures the local part that ends text.
func localLength(text []byte) int {
	rest := bytes.TrimRightFunc(text, func(r rune) bool {
		return isLabel(r) || r == '.' || r == '_' || r == '%' || r == '+'
	})
	return len(text) - len(rest)
}

// domainLength measures the longest domain that starts text: labels and dots,
// then two or more letters.
func domainLength(text []byte) int {
	end, labelLength, dotted, onlyLetters := 0, 0, false, true
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		i += size
		switch {
		case r == '.' && labelLength > 0:
			labelLength, dotted, onlyLetters = 0, true, true
		case isLabel(r):
			labelLength++
			onlyLetters = onlyLetters && isLetter(r)
			if dotted && onlyLetters && labelLength >= 2 {
				end = i
			}
		default:
			return end
		}
	}
	return end
}

func isLetter(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || 0xC0 <= r && r <= 0x1FFF
}

func isLabel(r rune) bool { return isLetter(r) || '0' <= r && r <= '9' || r == '-' }
