package engine

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/fault"
)

// ErrorRule recognises one kind of engine message, and rewords it for a caller.
type ErrorRule struct {
	// Pattern is a regular expression for the start of the message, in which a dot matches a newline too. An empty one
	// matches every message. What a group captures goes into Failure.Quotes, unless the group has one of these names:
	//
	//	fixed   one of a few words that the pattern spells out, which needs no check
	//	column  a name that matched no column; it is quoted, and is also Failure.UnknownColumn
	//
	// or a name in ErrorTable.Groups.
	Pattern string
	// Code and Summary replace the failure's own, where they are set.
	Code    fault.Code
	Summary string
	// Detail refers to the groups as $1 to $9. Nothing is taken from the message without it, so leave it out for any
	// error that a row's value can cause. $0 is all that Pattern matched, of which only the groups are checked: use it
	// only if the rest of Pattern is fixed words.
	Detail string
}

// ErrorTable holds one engine's rules.
type ErrorTable struct {
	// Rules are listed by class, which the engine derives from an error's code or origin. The first that matches applies.
	Rules map[string][]ErrorRule
	// WholeMessage makes each pattern match up to the end of the message.
	WholeMessage bool
	// Quote reads a group that has no reader in Groups. Without it, the group's whole text is one quote.
	Quote GroupReader
	// Groups holds the readers of the engine's own kinds of group, such as a list of types, by the group's name.
	Groups map[string]GroupReader
}

// GroupReader decides what a caller may be told of the text that a group captured.
type GroupReader func(captured string) Fragment

// Fragment is a piece of an engine's message. Its zero value withholds the whole detail.
type Fragment struct {
	// Show lets Text stand in the detail.
	Show bool
	Text string
	// Quotes holds each part of Text that could come from the database, and so has to be checked. See Failure.Detail.
	Quotes []string
}

// Quoted is a fragment that is shown only if the caller already knows all of its text.
func Quoted(text string) Fragment { return Fragment{Show: true, Text: text, Quotes: []string{text}} }

// ErrorMatcher applies an ErrorTable. It is the only way by which an engine's text enters Failure.Detail.
type ErrorMatcher struct {
	rules  map[string][]compiledRule
	quote  GroupReader
	groups map[string]GroupReader
}

type compiledRule struct {
	ErrorRule
	pattern *regexp.Regexp
}

// NewErrorMatcher compiles a table. Like regexp.MustCompile, it panics on a pattern that is not valid.
func NewErrorMatcher(table ErrorTable) *ErrorMatcher {
	m := &ErrorMatcher{rules: map[string][]compiledRule{}, quote: table.Quote, groups: table.Groups}
	if m.quote == nil {
		m.quote = Quoted
	}
	for class, rules := range table.Rules {
		for _, rule := range rules {
			anchored := `^(?s:` + rule.Pattern + `)`
			if table.WholeMessage && rule.Pattern != "" {
				anchored += `$`
			}
			m.rules[class] = append(m.rules[class], compiledRule{rule, regexp.MustCompile(anchored)})
		}
	}
	return m
}

// Explain refines failure by the first rule of the class that matches message. Without one, failure stays as it is.
func (m *ErrorMatcher) Explain(failure *Failure, class, message string) {
	for _, rule := range m.rules[class] {
		groups := rule.pattern.FindStringSubmatch(message)
		if groups == nil {
			continue
		}
		failure.Code, failure.Summary = cmp.Or(rule.Code, failure.Code), cmp.Or(rule.Summary, failure.Summary)
		if rule.Detail != "" {
			m.addDetail(failure, rule, groups)
		}
		return
	}
}

func (m *ErrorMatcher) addDetail(failure *Failure, rule compiledRule, groups []string) {
	replacements := []string{"$0", groups[0]}
	var quotes []string
	var unknownColumn string
	for i := 1; i < len(groups); i++ {
		name := rule.pattern.SubexpNames()[i]
		fragment := m.read(name, groups[i])
		if !fragment.Show {
			return
		}
		if name == "column" && len(fragment.Quotes) > 0 {
			unknownColumn = fragment.Quotes[len(fragment.Quotes)-1] // any before it are qualifiers
		}
		quotes = append(quotes, fragment.Quotes...)
		replacements = append(replacements, "$"+strconv.Itoa(i), fragment.Text)
	}
	// A Replacer makes one pass, so a $2 inside a captured name stays as it is.
	failure.Detail = strings.NewReplacer(replacements...).Replace(rule.Detail)
	failure.Quotes, failure.UnknownColumn = quotes, unknownColumn
}

func (m *ErrorMatcher) read(group, captured string) Fragment {
	if group == "fixed" {
		return Fragment{Show: true, Text: captured}
	}
	if reader := m.groups[group]; reader != nil {
		return reader(captured)
	}
	return m.quote(captured)
}
