package yamldoc

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// curlyQuotes are what word processors and input methods put in place of " and '.
const curlyQuotes = "“”„‟‘’‚‛«»‹›＂＇"

// Exact is Text for a value that is compared with data, where a stray character
// would raise no other error. It refuses what pasting from a document leaves around a value,
// unless the value is spelled so in quotes.
func (r *Reader) Exact(n *Node, what string) (string, bool) {
	return r.Padded(n, what, func(rune) bool { return false })
}

// Padded is Exact for a value at whose edges some characters do no harm.
func (r *Reader) Padded(n *Node, what string, harmless func(rune) bool) (string, bool) {
	text, ok := r.Text(n, what)
	if !ok {
		return text, false
	}
	advice := "retype it, or put it in straight quotes if it is meant"
	switch {
	case text != n.Text && CheckPasted(n.Text) == nil:
		advice = "that comes from a variable"
	case n.quoted:
		return text, true
	}
	checked := strings.TrimRightFunc(text, harmless)
	// YAML takes quotes that follow such a character as part of the value.
	if rest := strings.TrimLeftFunc(checked, harmless); strings.IndexAny(rest, `"'`) != 0 {
		checked = rest
	}
	if err := CheckPasted(checked); err != nil {
		r.Fail(n.At, "%s %v; %s", what, err, advice)
		return text, false
	}
	return text, true
}

// CheckPasted refuses text with an invisible character at its edge, or in curly
// quotes. The error continues a sentence, and does not repeat the text.
func CheckPasted(text string) error {
	first, size := utf8.DecodeRuneInString(text)
	last, _ := utf8.DecodeLastRuneInString(text)
	switch {
	case IsInvisible(first):
		return fmt.Errorf("starts with %s", describeInvisible(first))
	case IsInvisible(last) && !endsInVariant(text):
		return fmt.Errorf("ends with %s", describeInvisible(last))
	case !strings.ContainsRune(curlyQuotes, first):
		return nil
	}
	// “Acme” Ltd and ’s-Hertogenbosch are values. A comma can cut “Paris, TX” in two.
	closed := len(text) > size && strings.ContainsRune(curlyQuotes+`"'`, last)
	if closed || first != '’' && !strings.ContainsAny(text[size:], curlyQuotes) {
		return fmt.Errorf("is in curly quotes (%c), which would count as part of it", first)
	}
	return nil
}

// IsInvisible reports whether a character leaves no mark on a screen.
func IsInvisible(r rune) bool {
	return unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// endsInVariant reports whether the last character picks a form of the one before it, as in ❤️.
func endsInVariant(text string) bool {
	last, size := utf8.DecodeLastRuneInString(text)
	base, _ := utf8.DecodeLastRuneInString(text[:len(text)-size])
	return unicode.Is(unicode.Variation_Selector, last) && unicode.In(base, unicode.So, unicode.Han)
}

func describeInvisible(r rune) string {
	if r == '\u00a0' {
		return "an invisible character, a no-break space (U+00A0)"
	}
	return fmt.Sprintf("an invisible character (%U)", r)
}
