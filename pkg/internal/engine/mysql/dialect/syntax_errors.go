package dialect

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// The parser's message holds the rest of the text, or its start and its length.
var (
	nearRest  = regexp.MustCompile(`(?s)^line \d+ column \d+ near "(.*)" $`)
	nearStart = regexp.MustCompile(`\(total length (\d+)\)$`)
)

// syntaxError rewords the parser's error for the caller's own text.
func (s *statement) syntaxError(err error) error {
	var rest int
	if found := nearRest.FindStringSubmatch(err.Error()); found != nil {
		rest = len(found[1])
	} else if found := nearStart.FindStringSubmatch(err.Error()); found != nil {
		rest, _ = strconv.Atoi(found[1])
	} else {
		return dialect.SyntaxError(s.sql, 0, unreadable+", such as an ESCAPE of several characters, "+
			"or a rare character set before a string; write CONVERT(… USING …) for that")
	}
	i, offset, message := len(s.tokens), s.facts.Body.End, "the statement ends too soon"
	if rest > 0 {
		i = max(s.parsed.tokenAt(len(s.parsed.text)-rest), 0)
		offset, message = s.tokens[i].Start, fmt.Sprintf("syntax error at %.40q", s.tokens[i].text)
	}
	if advice := cmp.Or(adviceAt(s.tokens, i), adviceAt(s.tokens, i-1), adviceAt(s.tokens, i-2)); advice != "" {
		message += "; " + advice
	} else if s.tokens.at(i).kind == sqltext.Word && (s.tokens.are(i-1, "as") || s.tokens.are(i-1, ",")) {
		message += "; if that is a name, write it in backticks"
	} else if strings.HasPrefix(s.tokens.at(i).text, `"`) {
		message += "; double quotes make a string, so write a name in backticks"
	}
	return dialect.SyntaxError(s.sql, offset, message)
}

const fullJoinAdvice = "write a LEFT JOIN, and UNION ALL the other side's rows that have no partner"

// foreignSyntax says what to write for the forms that callers bring from other engines, by the words that start them.
var foreignSyntax = []struct{ words, advice string }{
	{": :", "write CAST(x AS CHAR), or SIGNED, DECIMAL(20, 2), DOUBLE, DATE or DATETIME"},
	{"nulls last", "NULL sorts first; write ORDER BY x IS NULL, x"},
	{"nulls first", "write ORDER BY x IS NOT NULL, x"},
	{"filter (", "write sum(CASE WHEN … THEN x END) for FILTER"},
	{"distinct on", "keep the rows with row_number() OVER (PARTITION BY …) = 1 in a subquery"},
	{"distinct from", "write a <=> b for IS NOT DISTINCT FROM"},
	{"full outer", "there is no FULL JOIN; " + fullJoinAdvice},
	{"full join", "there is no FULL JOIN; " + fullJoinAdvice},
	{"qualify", "compute the window in a subquery, and filter outside it"},
	{"grouping sets", "write GROUP BY a, b WITH ROLLUP, or a UNION ALL"},
	{"cube (", "write GROUP BY a, b WITH ROLLUP, or a UNION ALL"},
	{"at time zone", "write CONVERT_TZ(x, '+00:00', '+02:00')"},
	{"within group", "write group_concat(x ORDER BY y), or rank the rows with row_number()"},
	{"for system_time", "a dataset has only its current rows"},
	{"similar to", "write REGEXP"},
	{"interval", "write INTERVAL 7 DAY"},
	{"top", "write LIMIT at the end"},
	{"limit", "LIMIT and OFFSET take plain numbers"},
	{"offset", "OFFSET follows LIMIT, and takes a plain number"},
	{"[", "there are no arrays, and a name is quoted in backticks"},
}

func adviceAt(ts tokens, i int) string {
	for _, form := range foreignSyntax {
		if ts.are(i, strings.Fields(form.words)...) {
			return form.advice
		}
	}
	return ""
}
