package yamldoc

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var newItem = &Node{Kind: Map, Pairs: []Pair{{Key: "n", Value: Literal("z")}, {Key: "h", Value: Literal("9")}}}

var edits = map[string]func(*Editor) error{
	"append":   func(e *Editor) error { return e.Append(newItem) },
	"remove 0": func(e *Editor) error { return e.Remove(0, "n") },
	"remove 1": func(e *Editor) error { return e.Remove(1) },
	"set":      func(e *Editor) error { return e.Set(0, "h", Literal("9")) },
	"extend":   func(e *Editor) error { return e.Extend(0, "h", Literal("9")) },
	"keep 0":   func(e *Editor) error { return e.Keep(0, "h", 0, 1) },
	"keep 1":   func(e *Editor) error { return e.Keep(0, "h", 1, 2) },
}

func TestEditsKeepEveryOtherByte(t *testing.T) {
	const block, flow = "- n: \"z\"\n  h: \"9\"\n", `{"n": "z", "h": "9"}`
	for _, c := range [][3]string{
		{"append", "", block},
		{"append", "# keys", "# keys\n" + block},
		{"append", "---\n", "---\n" + block},
		{"append", "---\n...\n", "---\n" + block + "...\n"},
		{"append", "~ # none\n", " # none\n" + block},
		{"append", "- n: a\n  # h: 1", "- n: a\n  # h: 1\n" + block},
		{"append", "%YAML 1.2\n---\n- n: a\n...\n# end\n", "%YAML 1.2\n---\n- n: a\n" + block + "...\n# end\n"},
		{"append", "  -   {n: a}\n", "  -   {n: a}\n  - n: \"z\"\n    h: \"9\"\n"},
		{"append", "[] # none\n", "[\n  " + flow + "\n] # none\n"},
		{"append", "[{n: a}]", "[{n: a}, " + flow + "]"},
		{"append", "[\n {n: a} # a\n]\n", "[\n {n: a}, # a\n " + flow + "\n]\n"},
		{"append", "[\n {n: a}, # a\n]\n", "[\n {n: a}, # a\n " + flow + ",\n]\n"},
		{"remove 0", "# top\n- n: a # a\n  # in\n  h: 1\n\n# b\n- n: b\n", "# top\n\n# b\n- n: b\n"},
		{"remove 1", "- n: a\n- n: '- b: #'\n  h:\n  - 1\n# end\n", "- n: a\n# end\n"},
		{"remove 1", "- n: a\n- n: b", "- n: a\n"},
		{"remove 0", "- n: a\n", "\n"},
		{"remove 0", "- &a {n: a}\n- n: b\n", "- n: b\n"},
		{"remove 0", "- x: &x\n  - 1\n- {y: '*x', x: *x}\n- x: *x\n", "- {y: '*x', x: &x [\"1\"]}\n- x: *x\n"},
		{"remove 0", "- &a {n: a, x: &x 1}\n- <<: *a\n  n: *x # b\n", "- <<: &a {\"x\": \"1\"}\n  n: &x \"1\" # b\n"},
		{"remove 1", "- {x: &x 1}\n- {x: &x 2}\n- {x: *x}\n", "- {x: &x 1}\n- {x: &x \"2\"}\n"},
		{"remove 0", "[{n: a}, {n: b}]", "[{n: b}]"},
		{"remove 1", "[{n: a}, {n: b}]", "[{n: a}]"},
		{"remove 0", "[{n: a}]", "[]"},
		{"remove 1", "[\n {n: a}, # a\n {n: b} # b\n]\n", "[\n {n: a} # a\n]\n"},
		{"set", "- {x: {h: 1}, é: 'h: \\', \"h\": 1}", "- {x: {h: 1}, é: 'h: \\', \"h\": \"9\"}"},
		{"set", "- n: a # a\n# b\n- n: b\n", "- n: a # a\n  h: \"9\"\n# b\n- n: b\n"},
		{"set", "- {n: a}\n", "- {n: a, \"h\": \"9\"}\n"},
		{"set", "- <<: {h: 1}\n", "- <<: {h: 1}\n  h: \"9\"\n"},
		{"extend", "- h:  '1' # old\n  n: a\n", "- h:  ['1', \"9\"] # old\n  n: a\n"},
		{"extend", "- &a\n  h: ${H}\n- <<: *a\n  h: 2\n", "- &a\n  h: [\"${H}\", \"9\"]\n- <<: *a\n  h: 2\n"},
		{"extend", "- h: >-\n    1\n  n: a\n", "- h: [\"1\", \"9\"]\n  n: a\n"},
		{"extend", "- h: [1]\n", "- h: [1, \"9\"]\n"},
		{"extend", "- h:\n  - 1 # old\n  n: a\n", "- h:\n  - 1 # old\n  - \"9\"\n  n: a\n"},
		{"keep 0", "- h: ['1', 2] # h\n", "- h: '1' # h\n"},
		{"keep 1", "- {h: ['1', 2]}\n", "- {h: 2}\n"},
		{"keep 1", "- h:\n    - 1 # old\n    - 2 # new\n", "- h:\n    - 2 # new\n"},
		{"keep 0", "- h: [\n    1, # old\n    2\n    ]\n", "- h: [\n    1 # old\n    ]\n"},
	} {
		for _, saved := range [][2]string{{"", "\n"}, {byteOrderMark, "\r\n"}, {"", "\r"}} {
			if !strings.Contains(c[1], "\n") {
				saved[1] = "\n"
			}
			before, want := saved[0]+strings.ReplaceAll(c[1], "\n", saved[1]), saved[0]+strings.ReplaceAll(c[2], "\n", saved[1])
			e := new(Reader).Edit("f", []byte(before), "f")
			if e == nil {
				t.Fatalf("%q is not a list", before)
			}
			if err := edits[c[0]](e); err != nil || string(e.Text()) != want {
				t.Errorf("%s on %q: %v\n got %q\nwant %q", c[0], before, err, e.Text(), want)
			}
		}
	}
}

func TestAnEditThatWouldChangeMoreIsRefused(t *testing.T) {
	for _, c := range []struct {
		edit, text string
		want       error
	}{
		{"remove 0", "- &a {n: a}\n- {<<: *a}\n", ErrAnchor},
		{"set", "- &a {n: a}\n- {<<: *a, n: b}\n", ErrAnchor},
		{"extend", "- <<: {h: 1}\n", ErrLayout},
		{"extend", "- ? h\n  : 1\n", ErrLayout},
	} {
		e := new(Reader).Edit("f", []byte(c.text), "f")
		if err := edits[c.edit](e); !errors.Is(err, c.want) || string(e.Text()) != c.text {
			t.Errorf("%s on %q: got %v, and %q", c.edit, c.text, err, e.Text())
		}
	}
}

// listText draws a list of mappings, each with a value or two under h, in any mix of styles.
func listText(t *rapid.T) string {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "") }
	scalar := func() string { return pick("a", "007", "né", `"h: [\"#"`, `'it''s, - }'`, "a b", "a#b", `"日本"`) }
	flowOf := func(brackets, indent string, entries ...string) string {
		gap := pick("", " ", "\n"+indent, " # c, ]\n"+indent)
		return brackets[:1] + gap + strings.Join(entries, ","+gap) + pick("", ",") + gap + brackets[1:]
	}
	flowItem := func(indent string) string {
		pairs := []string{"n: " + scalar(), pick("h", `"h"`) + ": " + flowOf("[]", indent, scalar(), scalar()), "x: {h: " + scalar() + "}"}
		return pick("", "&a ") + flowOf("{}", indent, rapid.Permutation(pairs).Draw(t, "")...)
	}
	indent, count := pick("", "  "), rapid.IntRange(2, 3).Draw(t, "")
	end := func() string { return pick("\n", "  \n", " # - c: [\n", "\n\n", "\n# it's\n") }
	var items []string
	if pick("flow", "block", "block") == "flow" {
		for range count {
			items = append(items, flowItem("  "))
		}
		return pick("", "--- ", "# c\n") + flowOf("[]", " ", items...) + pick("", "\n")
	}
	for range count {
		in := indent + "  "
		dash := in + pick("- ", "  - ")
		h := pick(" "+flowOf("[]", in+" ", scalar(), scalar()), end()+dash+scalar()+end()+dash+scalar())
		pairs := rapid.Permutation([]string{"n: " + scalar(), "h:" + h, "x:\n" + in + "  h: " + scalar()}).Draw(t, "")
		items = append(items, indent+"-"+pick(" "+flowItem(in), pick(" ", "\n"+in, " &a\n"+in)+strings.Join(pairs, end()+in)))
	}
	return pick("", "---\n", "# c\n") + strings.Join(items, end()) + pick("", end(), "\n...\n")
}

// The Editor checks each result by parsing it, so an edit that is not refused is right.
func TestEveryStyleOfListCanBeEdited(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := listText(t)
		if new(Reader).Edit("f", []byte(text), "f") == nil {
			t.Skip("the library does not take it")
		}
		for name, edit := range edits {
			if err := edit(new(Reader).Edit("f", []byte(text), "f")); err != nil {
				t.Fatalf("%s: %v:\n%s", name, err, text)
			}
		}
	})
}

func TestAPackedListIsEdited(t *testing.T) {
	var text strings.Builder
	for i := 0; text.Len() <= maxWholeBytes; i++ {
		fmt.Fprintf(&text, "- n: %d # %s\n", i, strings.Repeat("c", 500))
	}
	e := (&Reader{Packing: &Packing{}}).Edit("f", []byte(text.String()), "f")
	want := strings.Replace(text.String(), "- n: 500 # "+strings.Repeat("c", 500)+"\n", "", 1) + BlockItem(newItem)
	if err := errors.Join(e.Remove(500), e.Append(newItem)); err != nil || string(e.Text()) != want {
		t.Errorf("got %v, and %d bytes for %d", err, len(e.Text()), len(want))
	}
}
