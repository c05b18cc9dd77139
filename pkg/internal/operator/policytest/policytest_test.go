package policytest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/fault"
)

func load(t *testing.T, text string) ([]Case, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "cases.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load([]string{path}, func(name string) string { return map[string]string{"SECRET": "Zoë"}[name] })
}

func TestMistakesHaveLines(t *testing.T) {
	const head = "- name: a\n  role: r\n  sql: q\n"
	for text, want := range map[string]string{
		"# nothing":                              ":1:1: the file has no cases",
		"[]":                                     ":1:1: the file has no cases",
		"cases: []":                              ":1:1: a file of cases must be a list",
		"- text":                                 ":1:3: a case must be a mapping",
		head:                                     ":1:3: this case asserts nothing",
		head + "  truncated: true":               ":1:3: this case asserts nothing",
		head + "  nevre: [x]":                    `:4:3: unknown key "nevre" in a case; did you mean "never"?`,
		head + "  never: []":                     ":4:10: never is empty",
		head + "  never: [' ']":                  "a value of never is empty",
		head + "  never: ['${UNSET}']":           "the variable UNSET is unset",
		head + "  never:":                        "never must be a list",
		head + "  rows:":                         "rows must be a list",
		head + "  rows: [1]":                     ":4:10: each row must be a list",
		head + "  refused: not-allowed":          `did you mean "not_allowed"?`,
		head + "  refused: busy\n  rows: []":     ":5:9: rows cannot go with refused",
		head + "  never: [x]\n  ordered: true":   ":5:12: ordered needs rows",
		head + "  rows: []\n  key: k":            "exactly one of role and key",
		head + "  rows: []\n  rows: [[1]]":       `:5:3: the key "rows" is repeated`,
		head + "  rows: []\n  arguments: {a: b}": "arguments needs tool",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q gives %v, want just %q", text, err, want)
		}
	}
}

func TestArgumentsKeepEveryDigit(t *testing.T) {
	cases, err := load(t, "- {name: a, key: k, tool: t, rows: [], arguments: {filters: [{value: 9007199254740993.10}], since: 2025-01-01, limit: null}}")
	if want := `{"filters":[{"value":"9007199254740993.10"}],"limit":null,"since":"2025-01-01"}`; err != nil || string(cases[0].Arguments) != want {
		t.Errorf("got %+v, %v", cases, err)
	}
}

func TestJudge(t *testing.T) {
	denied := fault.New(fault.NotAllowed, "no Secret here")
	for _, test := range []struct {
		expects, result string
		err             error
		// want is empty for a pass.
		want string
	}{
		{"rows: [[2328.6, 1e3, TRUE, null, [1, {a: b}]]]", `{"rows":[[2328.60,1000,true,null,[1,{"a":"b"}]]]}`, nil, ""},
		{"rows: [[9007199254740993]]", `{"rows":[["9007199254740993"]]}`, nil, ""},
		{"rows: [[9007199254740992]]", `{"rows":[["9007199254740993"]]}`, nil, "- [9007199254740992]\n+ [9007199254740993]"},
		{"rows: [[0.1000000000000000001]]", `{"rows":[[0.1]]}`, nil, "rows differ"},
		{"rows: [[7]]", `{"rows":[["007"]]}`, nil, "rows differ"},
		{"rows: [['null']]", `{"rows":[[null]]}`, nil, "- [\"null\"]\n+ [null]"},
		{"rows: [[null]]", `{"rows":[[""]]}`, nil, "rows differ"},
		{"rows: [[b], [a]]", `{"rows":[["a"],["b"]]}`, nil, ""},
		{"rows: [[b], [a]], ordered: true", `{"rows":[["a"],["b"]]}`, nil, "first at row 1"},
		{"rows: [[a]]", `{"rows":[["a"],["a"]]}`, nil, `+ ["a"]`},
		{"rows: []", `{"datasets":[]}`, nil, "returns no table"},
		{"columns: [a]", `{"columns":["b"],"rows":[]}`, nil, "columns differ"},
		{"rows: [[1]]", `{"rows":[[1]],"notice":"Cut."}`, nil, "only a part"},
		{"rows: [[1]], truncated: true", `{"rows":[[1]],"notice":"Cut."}`, nil, ""},
		{"rows: [[1]], truncated: true", `{"rows":[[1]]}`, nil, "is whole"},

		{"never: [12, x]", `{"rows":[[123]],"elapsed_ms":12,"sql":"x"}`, nil, ""},
		{"never: [12]", `{"rows":[[1],[12.0]]}`, nil, "row 2 of rows"},
		{"never: ['${SECRET}']", `{"sample_rows":[["hi ZOE\u0308"]]}`, nil, `"${SECRET}" must never appear`},
		{`never: ['a"b']`, `{"rows":[[{"a\"b":1}]]}`, nil, "must never appear"},
		{"never: [Ada\u00a0Byron]", `{"rows":[["Ada Byron"]]}`, nil, "must never appear"},
		{"never: [pay]", `{"columns":[{"name":"pay"}]}`, nil, "is in columns"},
		{"never: [name]", `{"columns":[{"name":"pay"}]}`, nil, ""},
		{"never: [x]", `{"rows":[]}`, nil, "proves nothing"},
		{"never: [x], rows: []", `{"rows":[]}`, nil, ""},
		{"never: [x]", `{"datasets":[],"next_cursor":"b"}`, nil, "only a part"},
		{"never: [x]", "", denied, "does not expect that"},

		{"refused: not_allowed, never: [x], message: here", "", denied, ""},
		{"refused: not_allowed, never: [secret]", "", denied, "is in the refusal"},
		{"refused: not_allowed, message: there", "", denied, "another message"},
		{"refused: timeout", "", denied, "another code"},
		{"refused: timeout", `{"rows":[]}`, nil, "was answered"},
		{"refused: internal", "", errors.New("there is no role"), "there is no role"},
	} {
		cases, err := load(t, "- {name: a, role: r, sql: q, "+test.expects+"}")
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(cases[0].Judge([]byte(test.result), test.err), "\n"); !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s on %s%v gives %q, want %q", test.expects, test.result, test.err, got, test.want)
		}
	}
}
