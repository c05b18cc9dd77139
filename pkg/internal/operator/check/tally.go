package check

import (
	"fmt"
	"slices"
	"strings"
)

// mostNamed is how many names a list may have before it is shortened.
const mostNamed = 8

// tally gathers the names of which the same is true, so that one line can serve 200 roles. It keeps the order of arrival.
type tally[Fact comparable] struct {
	facts []Fact
	names map[Fact][]string
}

func (t *tally[Fact]) add(fact Fact, name string) {
	if t.names == nil {
		t.names = map[Fact][]string{}
	}
	names, known := t.names[fact]
	if !known {
		t.facts = append(t.facts, fact)
	}
	if !known || names[len(names)-1] != name {
		t.names[fact] = append(names, name)
	}
}

// someOf writes names, or if they are many and most of all, those that they leave out. plural names them, as in "roles".
func someOf(names, all []string, plural string) string {
	if len(names) <= mostNamed || 2*len(names) <= len(all) {
		return strings.Join(names, ", ")
	}
	named := make(map[string]bool, len(names))
	for _, name := range names {
		named[name] = true
	}
	others := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return named[name] })
	switch {
	case len(others)+len(names) != len(all):
		return strings.Join(names, ", ")
	case len(others) == 0:
		return fmt.Sprintf("all %d %s", len(all), plural)
	}
	return fmt.Sprintf("all %s but %s", plural, strings.Join(others, ", "))
}

func listOrDash(names []string) string {
	if len(names) == 0 {
		return "-"
	}
	return strings.Join(names, ", ")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
