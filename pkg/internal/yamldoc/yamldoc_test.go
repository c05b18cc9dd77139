package yamldoc

import (
	"fmt"
	"strings"
	"testing"
)

func newReader() *Reader {
	return &Reader{Getenv: func(name string) string { return map[string]string{"A": "a", "NESTED": "${A}"}[name] }}
}

// show writes a tree in flow style.
func show(n *Node) string {
	var parts []string
	switch n.Kind {
	case Scalar:
		return n.Text
	case List:
		for _, item := range n.Items {
			parts = append(parts, show(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Map:
		for _, pair := range n.Pairs {
			parts = append(parts, pair.Key+": "+show(pair.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "NULL"
}

func mistakes(r *Reader) string {
	var lines []string
	for _, m := range r.Mistakes {
		lines = append(lines, fmt.Sprintf("%d:%d: %s", m.At.Line, m.At.Column, m.Message))
	}
	return strings.Join(lines, "\n")
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "NULL",
		"a:\nb: ~":                               "{a: NULL, b: NULL}",
		"[007, 1.50, no, 2024-01-01, !!str 1]":   "[007, 1.50, no, 2024-01-01, 1]",
		"\uFEFFa: 1\r\nb: 2\r\n":                 "{a: 1, b: 2}",
		"- &x [1]\n- *x":                         "[[1], [1]]",
		"<<: [{a: 1, b: 1}, {b: 2, c: 2}]\na: 0": "{a: 0, b: 1, c: 2}",
	} {
		r := newReader()
		if root := r.Parse("f", []byte(text)); r.Mistakes != nil || show(root) != want {
			t.Errorf("%q: want %s, got %+v with mistakes %q", text, want, root, mistakes(r))
		}
	}
}

func TestParseMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\na: 2":            `2:1: the key "a" is repeated; it is also on line 1`,
		"a: 1\n---\nb: 2":       "3:1: a second YAML document starts here",
		"a: *b":                 "1:4: this alias has no anchor above it",
		"a: !b c":               "1:4: YAML tags are not supported",
		"a: [${A}]":             "a value with a variable needs quotes",
		"a: b\tc":               "has a tab inside",
		"<<: 1":                 "<< takes a mapping or a list of mappings, not a single value",
		"a: \xff":               "the file is not UTF-8 text",
		"a: [":                  "invalid YAML",
		strings.Repeat("[", 65): "1:65: values are nested more than 64 deep",
	} {
		r := newReader()
		r.Parse("f", []byte(text))
		if got := mistakes(r); len(r.Mistakes) != 1 || !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestValues(t *testing.T) {
	text := func(r *Reader, n *Node) string { got, _ := r.Text(n, "v"); return got }
	exact := func(r *Reader, n *Node) string { got, _ := r.Exact(n, "v"); return got }
	boolean := func(r *Reader, n *Node) string { return fmt.Sprint(r.Bool(n, "v", false)) }
	count := func(r *Reader, n *Node) string { return fmt.Sprint(r.Count(n, "v", 100, 7)) }
	for _, test := range []struct {
		read                 func(*Reader, *Node) string
		value, want, mistake string
	}{
		{text, "${A} ${B:-b} $A $${A}", "a b $A ${A}", ""},
		{text, "${NESTED}", "${A}", ""},
		{text, "${B}", "", "the variable B is unset or empty"},
		{text, "${1}", "1}", "write ${NAME}"},
		{text, "[a]", "", "v must be a single value, not a list"},
		{exact, "a\u00a0", "a\u00a0", "ends with an invisible character"},
		{exact, "'a\u00a0'", "a\u00a0", ""},
		{exact, "“a”", "“a”", "is in curly quotes"},
		{boolean, "True", "true", ""},
		{boolean, "yes", "false", "v must be true or false"},
		{count, "100.0", "100", ""},
		{count, "0", "7", "from 1 to 100"},
		{count, "101", "7", "from 1 to 100"},
	} {
		r := newReader()
		got := test.read(r, r.Parse("f", []byte("v: "+test.value)).Value("v"))
		if got != test.want || (r.Mistakes == nil) != (test.mistake == "") || !strings.Contains(mistakes(r), test.mistake) {
			t.Errorf("%q: got %q with mistakes %q", test.value, got, mistakes(r))
		}
	}
}

func TestFields(t *testing.T) {
	shape := Shape{What: "a key", Required: []string{"name"}, Optional: []string{"sha256"}}
	for text, want := range map[string]string{
		"name: a":   "",
		"sha256: a": `1:1: a key needs the key "name"`,
		// A misspelled key is not also reported as missing.
		"nme: a": `1:1: unknown key "nme" in a key; did you mean "name"?`,
		// What follows the colon may be a secret.
		"name: a\ntoken:hunter2: b": `2:1: unknown key "token:…" (write key: value, with a space) in a key, which takes name, sha256`,
	} {
		r := newReader()
		r.Fields(r.Parse("f", []byte(text)), shape)
		if got := mistakes(r); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
