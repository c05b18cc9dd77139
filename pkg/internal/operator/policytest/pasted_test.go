package policytest

import (
	"strings"
	"testing"
)

func TestPastedValuesAreRefused(t *testing.T) {
	const head = "- name: “a”\n  role: r\n"
	for text, want := range map[string]string{
		"  sql: q\n  never: [“São Paulo”]":                              ":4:11: a value of never is in curly quotes (“)",
		"  sql: q\n  never: [‘Paris, TX’]":                              "curly quotes (‘)",
		"  sql: q\n  never: [a,\u00a0\"São Paulo\"]":                    "no-break space",
		"  sql: SELECT * FROM pay\u00a0\n  refused: unknown_dataset":    "sql ends with an invisible character",
		"  tool: t\n  rows: []\n  arguments: {filters: [{value: “x”}]}": "curly quotes",
	} {
		if _, err := load(t, head+text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q gives %v, want just %q", text, err, want)
		}
	}
}

func TestSpaceAroundSQLIsNoMistake(t *testing.T) {
	for _, call := range []string{"sql: |\n    q \n", "sql: >\n\n    q\n", "tool: t\n  arguments:\n    sql: |-\n      q \n"} {
		if _, err := load(t, "- name: a\n  role: r\n  rows: []\n  "+call); err != nil {
			t.Errorf("%q: %v", call, err)
		}
	}
}

func TestNeverFindsATypesetValue(t *testing.T) {
	for never, data := range map[string]string{
		"O’Neil": "O'Neil", "O'Neil": "O’Neil", "Lis\u00adboa": "Lisboa",
		"555–0142": "555-0142", `"Porto\u200b"`: "Porto", `"“Hi”"`: "“Hi”",
		"Faro\u00a0": "Faro", "Faro \u200b": "Faro",
	} {
		cases, err := load(t, "- name: a\n  role: r\n  sql: |\n    q\n  never: ["+never+"]")
		if err != nil {
			t.Fatal(err)
		}
		if got := cases[0].Judge(table(`[["`+data+`"]]`), nil); len(got) != 1 || !strings.Contains(got[0], "must never appear") {
			t.Errorf("%q in %q: got %q", never, data, got)
		}
	}
}
