package render

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
)

func written(t *testing.T, result string, write func(Table, io.Writer) error) string {
	t.Helper()
	var table Table
	var out strings.Builder
	if err := json.Unmarshal([]byte(result), &table); err != nil {
		t.Fatal(err)
	}
	if err := write(table, &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTextIsAlignedAndInert(t *testing.T) {
	got := written(t, `{"columns": ["a\tb", "n"], "rows": [
		["東京都", -1.50], ["e\u0301", null], ["\u001b[2J", "9007199254740993"], ["a\r\n", 1], ["\u202e", 2], ["\u009b", 3], [{"k":[1]}, 4]]}`, Table.WriteText)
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
		if got := written(t, `{"columns": ["=name"], "rows": [[`+value+`]]}`, Table.WriteCSV); got != "'=name\n"+want+"\n" {
			t.Errorf("%s gives %q, want %q", value, got, want)
		}
	}
}
