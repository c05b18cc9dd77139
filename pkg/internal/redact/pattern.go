// Package redact owns the definition of an e-mail address and a phone number,
// so that every engine removes the same text.
package redact

import "strings"

// The replacements.
const (
	Email = "[email]"
	Phone = "[phone]"
)

// Flavor holds the spellings in which regular expression engines differ.
type Flavor struct {
	// letters is U+00C0 to U+1FFF: accented Latin, Greek, Cyrillic and the other
	// alphabets. Scripts written without spaces lie above, and would pull a
	// whole sentence into the address.
	letters  string
	boundary string
	// rescans is set for an engine that tries each start in turn, and so takes
	// quadratic time on a long word that comes before an address.
	rescans bool
}

// The flavors: Go, DuckDB and BigQuery use RE2, and Postgres uses POSIX.
var (
	RE2   = Flavor{letters: `\x{00C0}-\x{1FFF}`, boundary: `\b`}
	POSIX = Flavor{letters: `\u00C0-\u1FFF`, boundary: `\y`, rescans: true}
)

// EmailPattern matches an e-mail address. It holds no single quote.
func EmailPattern(f Flavor) string {
	letter := "A-Za-z" + f.letters
	local := "[" + letter + "0-9._%+-]"
	address := local + "+@(?:[" + letter + "0-9-]+[.])+[" + letter + "]{2,}"
	if f.rescans {
		// Only the start of a word is tried. An address that is glued to the end
		// of another has no such start, so the two go as one.
		return "(?<!" + local + ")(?:" + address + ")+"
	}
	return address
}

// PhonePattern matches a phone number, but no date, time or IP address. POSIX
// takes the longest alternative and RE2 the first, so longer ones come first.
func PhonePattern(f Flavor) string {
	return strings.ReplaceAll(strings.Join([]string{
		`[+][0-9](?:[ ()./-]{0,3}[0-9]){7,14}`,                       // +49 (0)711 2842222
		`(?:\b1[ .-]?)?[(][0-9]{2,5}[)] ?[0-9]{3,5}[ .-]?[0-9]{3,4}`, // (415) 555-0123
		`\b00[1-9](?:[ -]?[0-9]){8,13}\b`,                            // 0044 20 7946 0958
		`\b0[1-9](?:[ .-][0-9]{2}){4}\b`,                             // 01 23 45 67 89
		`\b0[1-9][0-9]{0,3}[ /-]?[0-9]{3,4}[ -]?[0-9]{3,5}\b`,        // 020 7946 0958
		`(?:\b1[ .-]|\b)[0-9]{3}[ .-][0-9]{3}[ .-][0-9]{4}`,          // 415-555-0123
		`\b[2-9][0-9]{2}(?:[2-9][0-9]{6}|-[0-9]{4})\b`,               // 4155550123, 555-0123
	}, "|"), `\b`, f.boundary)
}
