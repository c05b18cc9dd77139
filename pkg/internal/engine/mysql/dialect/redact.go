package dialect

import (
	"regexp"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/redact"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// longestMatched is the most characters that a regular expression is given.
const longestMatched = 2000

var redaction = redact.SQL(redact.Functions{Matches: matches, ReplaceAll: replaceAll, Backtracks: true})

// Redact implements dialect.Templates.
func (Dialect) Redact(expr string, _ schema.Type) (string, error) {
	return "CASE WHEN " + isShort(expr) + " THEN " + asChar(redaction(byCodePoint(expr))) + " END", nil
}

func isShort(expr string) string {
	return "CHAR_LENGTH(" + expr + ") <= " + strconv.Itoa(longestMatched)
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
