package render

import (
	"io"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine/result"
)

func written(t *testing.T, columns []string, rows string, write func(io.Writer, *result.Table) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, &result.Table{Columns: columns, Rows: []byte(rows)}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTextIsAlignedAndInert(t *testing.T) {
	got := written(t, []string{"a\tb", "n"}, `[
		["東京都", -1.50], ["e\u0301", null], ["\u001b[2J", "9007199254740993"], ["a\r\n", 1],
		["\u202e", 2], ["\u009b", 3], [{"k":[1]}, 4]]`, WriteText)
	want := `a\tb                      n
---------  ----------------
東京都                -1.50
` + "e\u0301" + `                      NULL
\x1b[2J    9007199254740993
a\r\n                     1
\u202e                    2
\u009b                    3
{"k":[1]}                 4
(7 rows)
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestCSVRunsNothingAndKeepsNumbers(t *testing.T) {
	for value, want := range map[string]string{
		`"=1+1"`:                    `'=1+1`,
		`"+49 30 1234"`:             `'+49 30 1234`,
		`"@SUM(A1)"`:                `'@SUM(A1)`,
		`"-2+3"`:                    `'-2+3`,
		`"-1\n=A1"`:                 "\"'-1\n=A1\"",
		`" \u00a0=A1"`:              "' \u00a0=A1",
		`"\tx"`:                     "'\tx",
		`"＝A1"`:                     `'＝A1`,
		`-12.50`:                    `-12.50`,
		`-1e-7`:                     `-1e-7`,
		`"-12345678901234567890.1"`: `-12345678901234567890.1`,
		`"a=b, \"c\""`:              `"a=b, ""c"""`,
		`[1,"x"]`:                   `"[1,""x""]"`,
		`true`:                      `true`,
		`null`:                      `""`,
	} {
		if got := written(t, []string{"=name"}, "[["+value+"]]", WriteCSV); got != "'=name\n"+want+"\n" {
			t.Errorf("%s gives %q, want %q", value, got, want)
		}
	}
}
