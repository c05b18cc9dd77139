package twin

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// lookedUp holds the only addresses that calls look up. A role that may do so learns in which of its rows they are.
var lookedUp = []string{"ann@example.com", "bo.b@example.org", "nobody@example.com"}

// savedQuery is a question whose SQL has parameters.
type savedQuery struct {
	name       string
	parameters []parameter
	question
}

type parameter struct {
	name   string
	kind   kind
	isList bool
}

var parameterTypes = map[kind]string{
	integer: "integer", positive: "integer", headcount: "integer", code: "text", text: "text", price: "number", amount: "number",
	day: "date", boolean: "boolean", moment: "timestamp",
}

const generatedSavedQueries = 8

// savedQueries gives some that are written out, and some that are generated queries with parameters for literals.
func savedQueries(newWriter func() *queryWriter) []savedQuery {
	w := newWriter()
	dataset := pick(w.generator, datasetNames...)
	w.follow(dataset, "org")
	w.follow(dataset, "joined")
	saved := []savedQuery{
		{"latest", []parameter{{"orgs", text, true}, {"start", moment, false}, {"n", positive, false}}, w.finish(question{Ordered: true,
			SQL: "SELECT id FROM " + dataset + " WHERE org NOT IN ({{orgs}}) AND joined >= {{start}} ORDER BY id DESC LIMIT {{n}}"})},
		{"hidden_column", nil, question{SQL: "SELECT secret FROM " + dataset, Probing: true}},
		{"other_dataset", nil, question{SQL: "SELECT state FROM orgs", Probing: true}},
	}
	for len(saved) < 3+generatedSavedQueries {
		w := newWriter()
		w.usesParameters = true
		if q := w.finish(w.sqlQuestion()); !q.Probing && strings.Contains(q.SQL, "{{") {
			// The writer makes some literals that it then leaves out.
			used := slices.DeleteFunc(w.parameters, func(p parameter) bool { return !strings.Contains(q.SQL, "{{"+p.name+"}}") })
			saved = append(saved, savedQuery{"saved_" + strconv.Itoa(len(saved)), used, q})
		}
	}
	return saved
}

func savedConfig(saved []savedQuery) string {
	for _, name := range datasetNames {
		saved = append(saved, savedQuery{"find_in_" + name, []parameter{{name: "mail", kind: text}},
			question{SQL: "SELECT id, ref FROM " + name + " WHERE mail = {{mail}}"}})
	}
	config := "queries:\n"
	for _, q := range saved {
		var parameters []string
		for _, p := range q.parameters {
			parameters = append(parameters, fmt.Sprintf("{name: %s, type: %s, list: %v}", p.name, parameterTypes[p.kind], p.isList))
		}
		config += fmt.Sprintf("  - {name: %s, description: Generated, parameters: [%s], sql: %q}\n",
			q.name, strings.Join(parameters, ", "), q.SQL)
	}
	return config
}

func (w *queryWriter) newParameter(k kind) string {
	w.parameters = append(w.parameters, parameter{name: "p" + strconv.Itoa(len(w.parameters)), kind: k})
	return "{{" + w.parameters[len(w.parameters)-1].name + "}}"
}

// argument draws a value, as JSON has it and as an SQL literal.
func (w *queryWriter) argument(k kind) (value any, literal string) {
	switch k {
	case day:
		date := fmt.Sprintf("2026-02-%02d", 1+w.upTo(20))
		return date, fmt.Sprintf(w.dateLiteral, quote(date))
	case moment:
		// No row is within a day of these, so neither a zone nor a spelling matters.
		at := pick(w.generator, "2025-12-15 12:00:00", "2026-01-15 08:30:00")
		return strings.Replace(at, " ", "T", 1), quote(at)
	case text, code:
		literal = w.literal(k)
		return strings.ReplaceAll(literal[1:len(literal)-1], "''", "'"), literal
	case boolean:
		literal = w.literal(k)
		return literal == "TRUE", literal
	}
	literal = strings.TrimPrefix(w.literal(k), "1 + ")
	if strings.HasPrefix(literal, "-") {
		return json.Number(literal), "(" + literal + ")"
	}
	return json.Number(literal), literal
}

func (w *queryWriter) callSaved(saved []savedQuery) question {
	s := pick(w.generator, saved...)
	w.probing, w.features = s.Probing, s.features
	q := question{Tool: toolCall{Kind: savedCall, Name: s.name, Arguments: arguments{}}, Direct: s.SQL, Ordered: s.Ordered}
	for _, p := range s.parameters {
		value, literal := w.argument(p.kind)
		if p.isList {
			second, its := w.argument(p.kind)
			value, literal = []any{value, second}, literal+", "+its
		}
		q.Tool.Arguments[p.name], q.Direct = value, strings.ReplaceAll(q.Direct, "{{"+p.name+"}}", literal)
	}
	return q
}

// lookUp compares raw addresses if the role may look them up, and else what it sees of them.
func (w *queryWriter) lookUp() question {
	name, mail := pick(w.generator, datasetNames...), pick(w.generator, lookedUp[0], pick(w.generator, lookedUp...))
	where := "mail = " + quote(mail)
	if c := w.follow(name, "mail"); c.looksUp {
		where = "id IN (" + strings.Join(append([]string{"0"}, w.relation(name).idsByMail[mail]...), ", ") + ")"
	} else if c.isMasked() {
		w.probing = true // and so is mostly drawn again
	}
	return question{Tool: toolCall{Kind: lookupCall, Name: "find_in_" + name, Arguments: arguments{"mail": mail}},
		Direct: "SELECT id, ref FROM " + name + " WHERE " + where}
}
