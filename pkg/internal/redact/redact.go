// Package redact owns the definition of an e-mail address, a telephone number
// and an account number. It is a list of regular expression replacements, which
// every engine runs as they are and which Text runs in Go.
//
// A pattern must keep to what RE2 and Postgres share, so it has no look-around
// and no class that depends on a locale. It must match the same text whether
// the engine takes the first alternative (RE2) or the longest (Postgres). And
// since Postgres tries each start in turn, an attempt that fails may not read
// far beyond the next possible start.
//
// In place of look-around, steps leave marks in the text, and the last removes them:
//
//	<415-555>  a word: digits, and the dashes, dots and slashes between them
//	<3.14!>    a word that is harmless
//	<=\n>      other text that later steps must leave alone
//	<>         a break, which nothing reaches across; the text's own < becomes <<>
package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// The replacements.
const (
	Email  = "[email]"
	Phone  = "[phone]"
	Number = "[number]"
)

// Padding may be added to a replacement and removed after it, since the marks keep it out of every text.
const Padding = "<#>"

// step replaces each match of pattern. In replacement, \0 is the match and \1 its first group.
type step struct{ pattern, replacement string }

// stage holds steps that run only on a text that matches the pattern when. Most
// texts match no stage, and that is what keeps redaction fast.
type stage struct {
	when  string
	steps []step
}

var (
	escapeMarks = step{`<`, `<<>`}
	removeMarks = step{`<=?([^<>!]*)!?>`, `\1`}

	// stages run in order. Each runs only if the conditions of all later ones hold too.
	stages = []stage{
		{jsonDocument, []step{keepDocumentNumbers}},
		{
			anyOf(atSign, `\\|%20|"`+blanks+`[,:\]]|^`+blanks+`\[[\[ \t\r\n]*[-0-9]`, ibanStart, hex+`{8}-`+hex+`{4}-|`+hex+`{32}`),
			slices.Concat(jsonSteps, emailSteps, []step{keepCodes, replaceIBANs}),
		},
		{anyOf(atSign, manyDigits), append(slices.Clone(numberSteps), removeMarks)},
	}
)

// Functions writes the two calls that redaction needs in an engine's SQL.
// Patterns hold characters outside ASCII as they are.
type Functions struct {
	// Matches tests whether pattern matches anywhere in expr.
	Matches func(expr, pattern string) string
	// ReplaceAll replaces every match. In replacement, \1 is the first group, and \0 the match of a pattern without groups.
	ReplaceAll func(expr, pattern, replacement string) string
	// Backtracks is set for an engine such as PCRE, which is then given look-aheads that change no match.
	Backtracks bool
}

// SQL gives a function that writes the expression that redacts the text expr, which it repeats.
// The expression is long, and a configuration may need it thousands of times, so it is built once, on first use.
func SQL(f Functions) func(expr string) string {
	const operand = "\x00"
	parts := sync.OnceValue(func() []string { return strings.Split(expression(operand, f), operand) })
	return func(expr string) string { return strings.Join(parts(), expr) }
}

func expression(expr string, f Functions) string {
	escaped := f.ReplaceAll(expr, escapeMarks.pattern, escapeMarks.replacement)
	sql := escaped
	for i, stage := range stages {
		for _, step := range stage.steps {
			if ahead := lookAheads[step]; f.Backtracks && ahead != "" {
				step.pattern = "(?=" + ahead + ")" + step.pattern
			}
			sql = f.ReplaceAll(sql, step.pattern, step.replacement)
		}
		otherwise := escaped
		if i == len(stages)-1 {
			otherwise = expr
		}
		sql = "(CASE WHEN " + f.Matches(expr, stage.when) + " THEN " + sql + " ELSE " + otherwise + " END)"
	}
	return sql
}

// Text redacts text as the expression that SQL gives does.
func Text(text string) string {
	if !mayNeedRedaction(text) {
		return text
	}
	return compiled().run(text)
}

// mayNeedRedaction is a fast pre-check for the last stage's condition, which Go's regexp is slow to test.
func mayNeedRedaction(text string) bool {
	digits := 0
	for _, r := range text {
		switch {
		case '0' <= r && r <= '9':
			digits++
		case r > unicode.MaxLatin1 && unicode.IsDigit(r):
			return true
		}
	}
	return digits >= fewestDigits || stringHasAtSign(text)
}

type (
	program       []compiledStage
	compiledStage struct {
		when  *regexp.Regexp
		steps []compiledStep
	}
	compiledStep struct {
		pattern  *regexp.Regexp
		template string
	}
)

var compiled = sync.OnceValue(func() program { return compile(regexp.MustCompile) })

func compile(compilePattern func(string) *regexp.Regexp) program {
	p := make(program, len(stages))
	for i, stage := range stages {
		p[i].when = compilePattern(stage.when)
		for _, step := range stage.steps {
			p[i].steps = append(p[i].steps, compileStep(step, compilePattern))
		}
	}
	return p
}

func compileStep(s step, compilePattern func(string) *regexp.Regexp) compiledStep {
	return compiledStep{compilePattern(s.pattern), regexp.MustCompile(`\\([0-9])`).ReplaceAllString(s.replacement, `$${$1}`)}
}

func (p program) run(text string) string {
	first := len(p)
	for first > 0 && p[first-1].when.MatchString(text) {
		first--
	}
	if first == len(p) {
		return text
	}
	text = strings.ReplaceAll(text, escapeMarks.pattern, escapeMarks.replacement)
	for _, stage := range p[first:] {
		for _, step := range stage.steps {
			text = step.pattern.ReplaceAllString(text, step.template)
		}
	}
	return text
}
