package dialect

import (
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/fault"
)

func TestSyntaxErrors(t *testing.T) {
	for sql, want := range map[string]string{
		" ; -- a":                               "line 1, column 1: the text holds no statement",
		"-- ä\nSELECT 'ä' FROM;":                "line 2, column 16: Unexpected end of the text",
		"SELECT 'a":                             "line 1, column 8: Unclosed string literal",
		"SELECT größe":                          "line 1, column 10: the character 'ö' may stand only in",
		"\ufeffSELECT 1":                        `line 1, column 1: the character '\ufeff'`,
		"SELECT qualify FROM t":                 "line 1, column 8: Unexpected keyword QUALIFY",
		"WITH `\\x5fgw_1` AS (SELECT 1) FROM t": "line 1, column 6: write the characters of a quoted name",
		"SELECT `a\\\\\\x41`":                   "line 1, column 8: write the characters of a quoted name",
	} {
		_, err := Dialect{}.Parse(sql, nil)
		if err == nil || fault.From(err).Code != fault.SyntaxError || !strings.HasPrefix(fault.From(err).Message, want) {
			t.Errorf("%s: got %v, want %s", sql, err, want)
		}
	}
}

func nest(open, middle, end string, depth int) string {
	return strings.Repeat(open, depth) + middle + strings.Repeat(end, depth)
}

func TestWhatWouldBeSlowToParseIsRefused(t *testing.T) {
	for name, sql := range map[string]string{
		"sums":       "SELECT " + nest("((SELECT ", "1", ") + 1)", 60),
		"lists":      "SELECT " + nest("1 IN ((SELECT ", "1", "), 1)", 60),
		"joins":      "FROM " + nest("((FROM ", "t", ") CROSS JOIN t)", 60),
		"unfinished": "SELECT " + nest("((SELECT ", "", "", 60),
		"wide":       "SELECT " + nest("(", "SELECT 1"+strings.Repeat(",1", 9000), ")+1", 199),
		"parameters": "SELECT ?" + strings.Repeat(",?", 9000),
	} {
		if err := check(sql); err == nil || fault.From(err).Code != fault.TooExpensive {
			t.Errorf("%s: got %v, want too_expensive", name, err)
		}
	}
}

func TestDeepAndLongQueriesAreAccepted(t *testing.T) {
	if testing.Short() {
		t.Skip("parses large texts")
	}
	for name, sql := range map[string]string{
		"subqueries":  nest("SELECT * FROM (", "SELECT 1", ")", 200),
		"scalars":     "SELECT " + nest("(SELECT ", "1", ")", 200),
		"parentheses": "SELECT " + nest("(", "SELECT 1", ")", 200),
		"coalesce":    "SELECT " + nest("COALESCE((SELECT ", "1", "), 0)", 10),
		"sum":         "SELECT 1" + strings.Repeat("+1", 9900),
		"signs":       "SELECT " + strings.Repeat("~", 19900) + "1",
		"arrays":      "FROM t" + strings.Repeat(",t.a", 4900),
	} {
		if err := check(sql); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestScrubLeavesNoLiteral(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT "x\"x", 'x\'x', '''x'x''', """x""x\""""`:         "SELECT ?, ?, ?, ?",
		`SELECT r'x\'x', B"x", rb'''x\'''x''', '' 'x', JSON"1"`:  "SELECT r?, B?, rb?, ? ?, JSON?",
		"SELECT 1.e7, .7, 0x7F, 7E-7#x'\r, a/*/ x /* */FROM`t`":  "SELECT ?, ?, ?, ? , a FROM`t`",
		"SELECT `x\\`x`, `'`, 'x' FROM t":                        "SELECT ?, ?, ? FROM t",
		"SELECT\u00a0777 FROM t WHERE a =\u2003777 OR\u3000.777": "SELECT ? FROM t WHERE a = ? OR ?",
	} {
		mustParse(t, sql)
		if got := (Dialect{}).Syntax().Scrub(sql, true, func(name string) bool { return name == "t" }); got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
	}
}

// FuzzParse holds that any text gets facts or a refusal, and that what the
// guard accepts reads only its views.
func FuzzParse(f *testing.F) {
	for _, sql := range ordinary {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		if check(sql) == nil {
			checkAgainstReflection(t, sql)
			checkAssembly(t, sql)
		}
	})
}
