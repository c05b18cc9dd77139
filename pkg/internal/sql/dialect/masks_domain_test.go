package dialect

import (
	"regexp"
	"testing"
)

// Each short cut must accept only what the full pattern does, or engines would differ.
func TestEveryPlainAddressIsAnAddress(t *testing.T) {
	plain, ascii, accepted := regexp.MustCompile(PlainAddress), regexp.MustCompile(ASCIIAddress), 0
	var try func(text string)
	try = func(text string) {
		if isPlainAddress(text) {
			accepted++
			if !plain.MatchString(text) || !ascii.MatchString(text) || !address().MatchString(text) {
				t.Errorf("%q is no address", text)
			}
		}
		if len(text) < 7 {
			for _, next := range "Z1.@_-[" {
				try(text + string(next))
			}
		}
	}
	if try(""); accepted == 0 {
		t.Error("no text was accepted")
	}
}
