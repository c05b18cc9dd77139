package redact

import (
	"strings"
	"unicode"
)

// The insides of character classes.
const (
	// letters has the alphabets that separate their words with spaces.
	letters = "A-Za-z\u00C0-\u00D6\u00D8-\u00F6\u00F8-\u060B\u0620-\u0DFF\u10A0-\u167F\u1E00-\u1FFF"
	// unspacedLetters has Thai, Lao, Tibetan, Burmese, Khmer, kana, Han, and Hangul, which joins particles to any word.
	unspacedLetters = "\u0E00-\u109F\u1780-\u17FF\u3041-\u9FFF\uAC00-\uD7A3"
	// wideAlphanumerics are the full-width forms of ASCII's.
	wideAlphanumerics = "０-９Ａ-Ｚａ-ｚ"
	// dashes has the minus sign and the long vowel marks, which Japanese keyboards give for a hyphen.
	dashes = "\\-\u2010-\u2015\u2212\u30FC\uFE63\uFF0D\uFF70"
	// spaces has the soft hyphen and the marks of direction, which cannot be seen.
	spaces = " \u00A0\u00AD\u2000-\u200F\u202A-\u202F\u2060-\u2069\u3000\uFEFF"
	// joiners stand between the digits of one word.
	joiners = dashes + "./．\u00B7\u30FB"
)

const (
	hex    = `[0-9A-Fa-f]`
	blanks = `[ \t\r\n]*`
)

// otherDigits is the inside of a class of the decimal digits of every script but ASCII.
var otherDigits = func() string {
	var class []rune
	for _, r := range unicode.Nd.R16[1:] {
		class = append(class, rune(r.Lo), '-', rune(r.Hi))
	}
	for _, r := range unicode.Nd.R32 {
		class = append(class, rune(r.Lo), '-', rune(r.Hi)) //nolint:gosec // these are code points
	}
	return string(class)
}()

func anyOf(patterns ...string) string { return "(?:" + strings.Join(patterns, "|") + ")" }

// anyWord matches one of the words in any letter case. An engine's own flag would follow its locale.
func anyWord(words string) string {
	var pattern strings.Builder
	for _, r := range anyOf(strings.Fields(words)...) {
		if upper := unicode.ToUpper(r); upper != r {
			pattern.WriteString("[" + string(r) + string(upper) + "]")
		} else {
			pattern.WriteRune(r)
		}
	}
	return pattern.String()
}
