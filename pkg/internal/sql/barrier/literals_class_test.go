package barrier

import (
	"strings"
	"testing"
)

func TestTheShortCutForWholeNumbersChangesNoClass(t *testing.T) {
	for length := range 40 {
		for _, digit := range []string{"0", "1", "9"} {
			if text := strings.Repeat(digit, length); ClassOf(text) != classify(text) {
				t.Errorf("%q has class %b, and not %b", text, classify(text), ClassOf(text))
			}
		}
	}
}
