package engine

import (
	"reflect"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/fault"
)

func TestErrorMatcher(t *testing.T) {
	rules := map[string][]ErrorRule{
		"text": {
			{Pattern: `no column (?P<column>\S+)`, Summary: "unknown column", Detail: `"$1" does not exist`},
			{Pattern: `no (?P<fixed>table|view) (\S+)`, Detail: `there is no $1 "$2"`},
			{Pattern: `(\S+) and (?P<misspelt>\S+) clash`, Detail: `$1, $2`},
			{Pattern: `(?P<column>\S+) is of type (?P<types>\S+)`, Summary: "wrong type", Detail: `$1 is $2`},
			{Pattern: `syntax|grammar`, Code: fault.SyntaxError, Summary: "syntax error"},
			{Pattern: `unused alias (.+)`, Detail: `$0`},
		},
		"row": {
			{Pattern: `bad value (?P<column>.*)`, Summary: "bad value"},
			{Summary: "any other"},
		},
	}
	builtInOnly := map[string]GroupReader{"types": func(name string) Fragment { return Fragment{Show: name == "int", Text: name} }}
	eachPart := func(name string) Fragment { return Fragment{Show: true, Text: name, Quotes: strings.Split(name, ".")} }
	prefix := NewErrorMatcher(ErrorTable{Rules: rules, Groups: builtInOnly})
	whole := NewErrorMatcher(ErrorTable{Rules: rules, WholeMessage: true, Quote: eachPart})

	const before = "the query failed"
	failed := func(summary, detail, unknownColumn string, quotes ...string) Failure {
		return Failure{Code: fault.QueryFailed, Summary: summary, Detail: detail, UnknownColumn: unknownColumn, Quotes: quotes}
	}
	unchanged := QueryFailed(before)
	for _, c := range []struct {
		name           string
		matcher        *ErrorMatcher
		class, message string
		want           Failure
	}{
		{"unknown column", prefix, "text", "no column t.a near secret", failed("unknown column", `"t.a" does not exist`, "t.a", "t.a")},
		{"a qualified one", whole, "text", "no column t.a", failed("unknown column", `"t.a" does not exist`, "a", "t", "a")},
		{"fixed words are not quoted", prefix, "text", "no view v", failed(before, `there is no view "v"`, "", "v")},
		{"a group of any other name is", prefix, "text", "a and b clash", failed(before, "a, b", "", "a", "b")},
		{"captured text is not expanded", prefix, "text", "$2 and $0 clash", failed(before, "$2, $0", "", "$2", "$0")},
		{"a reader passes a fragment", prefix, "text", "a is of type int", failed("wrong type", "a is int", "a", "a")},
		{"a reader withholds the detail", prefix, "text", "a is of type secret", failed("wrong type", "", "")},
		{"the whole match", whole, "text", "unused alias a\nb", failed(before, "unused alias a\nb", "", "a\nb")},
		{"a new code", prefix, "text", "grammar error", Failure{Code: fault.SyntaxError, Summary: "syntax error"}},
		{"each alternative is anchored", prefix, "text", "bad grammar", unchanged},
		{"at both ends", whole, "text", "syntax error", unchanged},
		{"no detail, no quotes", prefix, "row", "bad value secret", failed("bad value", "", "")},
		{"another class's rule", prefix, "row", "no column secret", failed("any other", "", "")},
		{"an empty pattern", whole, "row", "secret", failed("any other", "", "")},
		{"an unknown class", prefix, "", "no column secret", unchanged},
		{"no rules", new(ErrorMatcher), "text", "no column secret", unchanged},
	} {
		got := QueryFailed(before)
		c.matcher.Explain(&got, c.class, c.message)
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s:\n got %#v\nwant %#v", c.name, got, c.want)
		}
	}
}
