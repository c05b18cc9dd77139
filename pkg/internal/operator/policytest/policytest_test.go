package policytest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/query"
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
		"# nothing":                            ":1:1: the file has no cases",
		"[]":                                   ":1:1: the file has no cases",
		"cases: []":                            ":1:1: a file of cases must be a list",
		"- text":                               ":1:3: a case must be a mapping",
		head:                                   ":1:3: this case asserts nothing",
		head + "  truncated: true":             ":1:3: this case asserts nothing",
		head + "  nevre: [x]":                  `:4:3: unknown key "nevre" in a case; did you mean "never"?`,
		head + "  never: []":                   ":4:10: never is empty",
		head + "  never: [' ']":                "a value of never is empty",
		head + "  never: ['${UNSET}']":         "the variable UNSET is unset",
		head + "  never:":                      "never must be a list",
		head + "  rows:":                       "rows must be a list",
		head + "  rows: [1]":                   ":4:10: each row must be a list",
		head + "  refused: not-allowed":        `did you mean "not_allowed"?`,
		head + "  refused: busy\n  rows: []":   ":5:9: rows cannot go with refused",
		head + "  never: [x]\n  ordered: true": ":5:12: ordered needs rows",
		head + "  lookups: []":                 "lookups needs dataset",
		head + "  rows: []\n  dataset: d":      "exactly one of sql and tool, or else dataset",
		"- {name: a, role: r, dataset: d, masks: {}}":          "masks is empty",
		"- {name: a, role: r, dataset: d, masks: {c: decade}}": ":1:45: unknown mask",
		head + "  rows: []\n  key: k":                          "exactly one of role and key",
		head + "  rows: []\n  rows: [[1]]":                     `:5:3: the key "rows" is repeated`,
		head + "  rows: []\n  arguments: {a: b}":               "arguments needs tool",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q gives %v, want just %q", text, err, want)
		}
	}
}

func TestArgumentsKeepEveryDigit(t *testing.T) {
	cases, err := load(t, "- {name: a, key: k, tool: t, rows: [], "+
		"arguments: {filters: [{value: 9007199254740993.10}], since: 2025-01-01, limit: null}}")
	want := `{"filters":[{"value":"9007199254740993.10"}],"limit":null,"since":"2025-01-01"}`
	if err != nil || string(cases[0].Arguments) != want {
		t.Errorf("got %+v, %v", cases, err)
	}
}

func table(rows string) *query.Table { return &query.Table{Result: &result.Table{Rows: []byte(rows)}} }

// noticed is the table [[1]], with the given cuts and notice.
func noticed(cuts result.Table, notice string) *query.Table {
	cuts.Rows = []byte("[[1]]")
	return &query.Table{Result: &cuts, Extras: result.Extras{Notices: []string{notice}}}
}

func TestJudge(t *testing.T) {
	measured := table("[[123]]")
	measured.Extras = result.Extras{Elapsed: 12 * time.Millisecond, SQL: "x"}
	described := &query.DatasetDescription{Columns: []query.ColumnDescription{{Name: "pay"}}}
	denied := fault.New(fault.NotAllowed, "no Secret here")
	for _, test := range []struct {
		expects string
		reply   query.Reply
		err     error
		// want is empty for a pass.
		want string
	}{
		{"rows: [[2328.6, 1e3, TRUE, null, [1, {a: b}]]]", table(`[[2328.60,1000,true,null,[1,{"a":"b"}]]]`), nil, ""},
		{"rows: [[9007199254740993]]", table(`[["9007199254740993"]]`), nil, ""},
		{"rows: [[9007199254740992]]", table(`[["9007199254740993"]]`), nil, "- [9007199254740992]\n+ [9007199254740993]"},
		{"rows: [[0.1000000000000000001]]", table(`[[0.1]]`), nil, "rows differ"},
		{"rows: [[7]]", table(`[["007"]]`), nil, "rows differ"},
		{"rows: [['null']]", table(`[[null]]`), nil, "- [\"null\"]\n+ [null]"},
		{"rows: [[null]]", table(`[[""]]`), nil, "rows differ"},
		{"rows: [[b], [a]]", table(`[["a"],["b"]]`), nil, ""},
		{"rows: [[b], [a]], ordered: true", table(`[["a"],["b"]]`), nil, "first at row 1"},
		{"rows: [[a]]", table(`[["a"],["a"]]`), nil, `+ ["a"]`},
		{"rows: []", &query.DatasetPage{}, nil, "returns no table"},
		{"columns: [a]", &query.Table{Result: &result.Table{Columns: []string{"b"}, Rows: []byte("[]")}}, nil, "columns differ"},
		{"rows: [[1]]", noticed(result.Table{CutByRows: true}, "Cut."), nil, "only a part"},
		{"rows: [[1]], truncated: true", noticed(result.Table{CutByRows: true}, "Cut."), nil, ""},
		{"rows: [[1]], truncated: true", table(`[[1]]`), nil, "is whole"},
		{"rows: [[1]]", noticed(result.Table{CutBySize: true}, "Any words."), nil, "write truncated: true. Any words."},
		{"rows: [[1]]", noticed(result.Table{CutCells: 1}, "Any words."), nil, "only a part"},
		{"rows: [[1]]", noticed(result.Table{}, "No cells were cut."), nil, ""},
		{"never: [words]", noticed(result.Table{}, "Any words."), nil, "is in notice"},
		{"never: [x]", &query.TablePage{NextCursor: "b"}, nil, "only a part"},
		{"never: [x]", &query.DatasetDescription{Notice: "Cut."}, nil, "only a part"},

		{"never: [12, x]", measured, nil, ""},
		{"never: [12]", table(`[[1],[12.0]]`), nil, "row 2 of rows"},
		{"never: ['${SECRET}']", &query.DatasetDescription{SampleRows: []byte(`[["hi ZOE\u0308"]]`)}, nil, `"${SECRET}" must never appear`},
		{`never: ['a"b']`, table(`[[{"a\"b":1}]]`), nil, "must never appear"},
		{"never: [Ada\u00a0Byron]", table(`[["Ada Byron"]]`), nil, "must never appear"},
		{"never: [pay]", described, nil, "is in columns"},
		{"never: [name]", described, nil, ""},
		{"never: [x]", table(`[]`), nil, "proves nothing"},
		{"never: [x], rows: []", table(`[]`), nil, ""},
		{"never: [x]", &query.DatasetPage{NextCursor: "b"}, nil, "only a part"},
		{"never: [x]", nil, denied, "does not expect that"},

		{"refused: not_allowed, never: [x], message: here", nil, denied, ""},
		{"refused: not_allowed, never: [secret]", nil, denied, "is in the refusal"},
		{"refused: not_allowed, message: there", nil, denied, "another message"},
		{"refused: timeout", nil, denied, "another code"},
		{"refused: timeout", table(`[]`), nil, "was answered"},
		{"refused: internal", nil, errors.New("there is no role"), "there is no role"},
	} {
		cases, err := load(t, "- {name: a, role: r, sql: q, "+test.expects+"}")
		if err != nil {
			t.Fatal(err)
		}
		got := strings.Join(cases[0].Judge(test.reply, test.err), "\n")
		if !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s on %+v, %v gives %q, want %q", test.expects, test.reply, test.err, got, test.want)
		}
	}
}
