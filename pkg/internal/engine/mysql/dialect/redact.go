package dialect

import (
	"fmt"
	"regexp"
	"strings"

	"warehouse-mcp/pkg/internal/redact"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// A regular expression that takes too many steps fails the query on MySQL, and on MariaDB leaves the text as it is, with only a
// warning. So none is given a long text. MySQL's default regexp_time_limit is the lower limit by far, at 320,000 steps.
const (
	// longestMatched is in characters. The costliest known text of that length takes about two thirds of those steps.
	longestMatched = 4000
	// marked matches the characters around which redaction puts many marks, so that each counts as markedWeight characters.
	marked       = `[<\\",%]`
	markedWeight = 8
	digitWeight  = 3
)

// TooLong stands for a text that cannot be redacted.
const TooLong = "[too long to redact]"

var redaction = redact.SQL(redact.Functions{Matches: matches, ReplaceAll: replaceAll, Backtracks: true})

// Redact implements dialect.Templates.
func (Dialect) Redact(expr string, _ schema.Type) (string, error) {
	text, length := byCodePoint(expr), "CHAR_LENGTH("+expr+")"
	weighed := replaceAll(replaceAll(text, marked, strings.Repeat("x", markedWeight)), `\p{Nd}`, strings.Repeat("x", digitWeight))
	isTooLong := fmt.Sprintf("CASE WHEN %s <= %d THEN FALSE WHEN %[1]s > %[3]d THEN TRUE ELSE CHAR_LENGTH(%[4]s) > %[3]d END",
		length, longestMatched/markedWeight, longestMatched, weighed)
	return asChar("IF(" + isTooLong + ", " + quoteText(TooLong) + ", " + redaction(text) + ")"), nil
}

func matches(expr, pattern string) string { return expr + " REGEXP " + quotePattern(pattern) }

// readsBackslashGroups tells MariaDB's PCRE, whose group is \1, from MySQL's ICU, whose group is $1.
// VERSION() would not do, since an operator can set it.
const readsBackslashGroups = `REGEXP_REPLACE('a', 'a', '\\0') = 'a'`

func replaceAll(expr, pattern, replacement string) string {
	text := quoteText(replacement)
	if strings.Contains(replacement, `\`) {
		text = "IF(" + readsBackslashGroups + ", " + text + ", " + quoteText(strings.ReplaceAll(replacement, `\`, "$")) + ")"
	}
	return "REGEXP_REPLACE(" + expr + ", " + quotePattern(pattern) + ", " + text + ")"
}

// escapeClassOrEnd matches the parts of a pattern that may hold a dollar sign.
var escapeClassOrEnd = regexp.MustCompile(`\\.|\[(?:\\.|[^\\\]])*\]|\$`)

// quotePattern writes a pattern of RE2's. In ICU and PCRE, $ also matches before a last line break.
func quotePattern(pattern string) string {
	return quoteText(escapeClassOrEnd.ReplaceAllStringFunc(pattern, func(part string) string {
		if part == "$" {
			return `\z`
		}
		return part
	}))
}
