package result

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAnyByteInAnyPlaceDecidesWhetherTextIsPlain(t *testing.T) {
	for length := 1; length <= 3*wordBytes; length++ {
		for place := range length {
			for c := range 256 {
				text := bytes.Repeat([]byte(" ~!\x7f"), length)[:length]
				text[place] = byte(c)
				if want := c >= ' ' && c < utf8.RuneSelf && !strings.ContainsRune(`"\@%`, rune(c)); isPlain(text) != want {
					t.Fatalf("%q: want %v", text, want)
				}
			}
		}
	}
}

func TestCharactersAreCountedAcrossWords(t *testing.T) {
	const text = "aé東😀 plain text, then ééé東東😀😀\u07ff\uffff."
	for start := range text {
		for length := range text[start:] {
			if part := []byte(text[start : start+length]); countChars(part) != utf8.RuneCount(part) {
				t.Fatalf("%q has %d", part, countChars(part))
			}
		}
	}
}
