package result

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// The functions here see every byte of a result, so they read eight at a time.
const (
	wordBytes = 8
	lowBits   = 0x0101010101010101
	highBits  = 0x8080808080808080
)

// isPlain reports whether text is ASCII that needs no escape and holds no e-mail address, as most cells are.
// Each spelling of an at sign has @, % or a backslash, or is not ASCII.
func isPlain(text []byte) bool {
	if len(text) < wordBytes {
		word := uint64('a' * lowBits)
		for _, c := range text {
			word = word<<8 | uint64(c)
		}
		return isPlainWord(word)
	}
	for rest := text; len(rest) > wordBytes; rest = rest[wordBytes:] {
		if !isPlainWord(binary.LittleEndian.Uint64(rest)) {
			return false
		}
	}
	return isPlainWord(binary.LittleEndian.Uint64(text[len(text)-wordBytes:]))
}

// isPlainWord looks for a high bit. Among ASCII bytes, a subtraction sets one only if some byte is less than what is taken from it.
func isPlainWord(w uint64) bool {
	return (w|(w-' '*lowBits)|matches(w, '"')|matches(w, '\\')|matches(w, '@')|matches(w, '%'))&highBits == 0
}

func matches(word, c uint64) uint64 { return (word ^ c*lowBits) - lowBits }

// countChars is utf8.RuneCount for valid text. It takes off the continuation bytes, 10xxxxxx.
func countChars(text []byte) int {
	count := len(text)
	for ; len(text) >= wordBytes; text = text[wordBytes:] {
		if word := binary.LittleEndian.Uint64(text); word&highBits != 0 {
			count -= bits.OnesCount64(word &^ (word << 1) & highBits)
		}
	}
	for _, c := range text {
		if !utf8.RuneStart(c) {
			count--
		}
	}
	return count
}
