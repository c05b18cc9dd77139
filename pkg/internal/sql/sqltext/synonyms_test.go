package sqltext

import (
	"strings"
	"testing"
)

func TestStandardTokens(t *testing.T) {
	read := func(syntax Syntax, sql string) string {
		var parts []string
		for span, token := range syntax.StandardTokens(sql) {
			part := sql[span.Start:span.End]
			if part != token.Text {
				part += "→" + token.Text
			} else if token.Kind == Literal {
				part = "#" + part
			}
			parts = append(parts, part)
		}
		return strings.Join(parts, " ")
	}
	for sql, want := range map[string]string{
		"a||b && c XOR d | e <=> '||'":                        "a ||→or b &&→and c XOR→or d | e <=> #'||'",
		"SELECT DISTINCTROW STRAIGHT_JOIN a STRAIGHT_JOIN b":  "SELECT DISTINCTROW→distinct a STRAIGHT_JOIN→join b",
		"t.div DIV /* xor */ `mod`":                           "t . div DIV→/ `mod`",
		"2fa, t.2fa, 2t.*, 2t.3a, 1.5e-3, .5, 0x1F, 1., 1e10": "2fa , t . 2fa , 2t . * , 2t . 3a , #1.5e-3 , #.5 , #0x1F , #1. , #1e10",
	} {
		if got := read(Syntax{Synonyms: true, BacktickNames: true}, sql); got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
	}
	if got := read(Syntax{}, "a || div"); got != "a | | div" {
		t.Errorf("without synonyms: %s", got)
	}
}
