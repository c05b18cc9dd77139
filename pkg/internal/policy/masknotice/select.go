package masknotice

import (
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// selectList sets s.selected. No list, as in FROM t alone, is a star.
func (t *tracer) selectList(ns nodes, s *scope) {
	distinct := ns.at(0).is("distinct")
	var distinctOn nodes
	if ns = ns.skip("all", "distinct", "as", "struct"); ns.at(0).is("on") && len(ns) > 1 {
		distinct, distinctOn, ns = false, ns[1].inner, ns[2:]
	}
	if len(ns) == 0 {
		s.selected = t.star(s)
	}
	hasStar := len(ns) == 0
	for _, item := range ns.split(",") {
		outputs, isStar := t.starItem(item, s)
		if !isStar {
			outputs = []output{t.selectItem(item, s)}
		}
		s.selected, hasStar = append(s.selected, outputs...), hasStar || isStar
	}
	s.joinedByName = s.joinedByName && hasStar
	t.groupKeys(distinctOn, s)
	for _, o := range s.selected {
		if distinct {
			t.NoteMatched(o.origin)
		}
	}
}

// operatorWords cannot stand before an alias.
var operatorWords = []string{"and", "or", "not", "is", "like", "ilike", "glob", "regexp", "to", "between", "from", "in", "zone", "escape",
	"collate"}

func (t *tracer) selectItem(ns nodes, s *scope) output {
	last, before := ns.at(len(ns)-1), ns.at(len(ns)-2)
	named := func(name string, expression nodes) output {
		o := t.traced(func() *Column { return t.expression(expression, s) })
		o.name = name
		return o
	}
	switch path, rest := ns.path(); {
	case path != nil && len(rest) == 0:
		o := t.traced(func() *Column { return t.resolve(s, path, sourcesIfUnknown(node{}, ns, node{})) })
		o.name = last.text
		return o
	case len(ns) == 1 && last.isParens() && len(last.inner) > 0 && !last.inner.isQuery() && last.inner.find(",") < 0:
		return t.selectItem(last.inner, s) // as in DISTINCT(name), which keeps its name
	case ns.at(1).is(":"):
		return named(ns[0].text, ns[2:])
	case before.is("as"):
		return named(last.text, ns[:len(ns)-2])
	case last.isName() && !last.is("null", "isnull", "notnull") && before.kind != sqltext.Symbol && !before.is(operatorWords...):
		return named(last.text, ns[:len(ns)-1])
	case t.Syntax.Synonyms && last.isString() && endsExpression(before):
		return named(last.unquoted().text, ns[:len(ns)-1])
	}
	return named("", ns)
}

// endsExpression reports whether a string after n is an alias, as in name 'who', and no part of a value, as in DATE '2025-01-31'.
func endsExpression(n node) bool {
	isPrefix := n.is("date", "time", "timestamp", "x", "b", "n") || n.kind == sqltext.Word && strings.HasPrefix(n.text, "_")
	return n.isGroup || n.isName() && !isPrefix && !n.is(operatorWords...)
}

// star gives the columns of *.
func (t *tracer) star(s *scope) []output {
	outputs := t.allOutputs(s.relations)
	if s.starInDoubt || !t.withinBudget(len(s.merged)*len(outputs)) {
		return inAnyOrder(outputs)
	}
	for _, at := range slices.Backward(s.merged) {
		outputs[0].origin = strongerMask(outputs[0].origin, outputs[at].origin)
		outputs[0].sources |= outputs[at].sources
		outputs = slices.Delete(outputs, at, at+1)
	}
	return outputs
}

// starItem expands * or t.*, with the columns that it leaves out or replaces.
func (t *tracer) starItem(ns nodes, s *scope) (outputs []output, isStar bool) {
	path, rest := ns.path()
	switch {
	case ns[0].is("*"):
		outputs, rest = t.star(s), ns[1:]
	case len(path) == 2 && path[1] == "*" && t.withinBudget(len(s.relations)):
		outputs = t.allOutputs(slices.DeleteFunc(slices.Clone(s.relations), func(r relation) bool { return r.alias != path[0] }))
		if len(outputs) == 0 {
			outputs = unknownColumns()
		}
	default:
		return nil, false
	}
	for ; len(rest) > 0 && t.withinBudget(len(outputs)*(1+len(rest.at(1).inner))); rest = rest[2:] {
		items := rest.at(1).inner
		if rest[0].is("exclude") && rest.at(1).isName() {
			items = rest[1:2]
		} else if !rest.at(1).isParens() || !rest[0].is("except", "exclude", "replace") {
			t.untraceable = true
			break
		}
		for _, item := range items.split(",") {
			changed := t.selectItem(item, s)
			isChanged := func(o output) bool { return o.name == changed.name }
			at := slices.IndexFunc(outputs, isChanged)
			t.sourcesLost = t.sourcesLost || at < 0 || slices.ContainsFunc(outputs[at+1:], isChanged)
			if at >= 0 && rest[0].is("replace") {
				changed.mayMove = outputs[at].mayMove
				outputs[at] = changed
			} else if at >= 0 {
				outputs = slices.Delete(outputs, at, at+1)
			}
		}
	}
	return outputs, true
}

// groupKeys reads the list of GROUP BY, DISTINCT ON or PARTITION BY.
func (t *tracer) groupKeys(ns nodes, s *scope) {
	ns, _, _ = ns.cut("with", "rollup")
	for _, key := range ns.split(",") {
		if sets := key.skip("rollup", "cube", "grouping", "sets"); len(sets) == 1 && sets[0].isParens() && !sets[0].inner.isQuery() {
			t.groupKeys(sets[0].inner, s)
		} else {
			t.keyOrPosition(key, s, t.NoteMatched)
		}
	}
}

// sortKeys reads the list of ORDER BY, in which a result column's name comes first.
func (t *tracer) sortKeys(ns nodes, s *scope) {
	for i := range ns {
		if ns.startsLimit(i) {
			ns = ns[:i]
			break
		}
	}
	for _, key := range ns.split(",") {
		if frame := key.find("rows", "range", "groups"); frame > 0 {
			key = key[:frame]
		}
		key, _, _ = key.cut("nulls")
		key = key.trim("asc", "desc")
		if origin, found := t.lookUp(s.selected, key.at(0).text); found && len(key) == 1 && key[0].isName() {
			t.NoteComputed(origin)
		} else {
			t.keyOrPosition(key, s, t.NoteComputed)
		}
	}
}

// keyOrPosition reads an expression, a position in the select list or ALL.
func (t *tracer) keyOrPosition(ns nodes, s *scope, note func(*Column)) {
	position, err := strconv.Atoi(ns.at(0).text)
	switch isPosition := len(ns) == 1 && ns[0].kind == sqltext.Literal && err == nil && position > 0; {
	case isPosition && position <= len(s.selected) && !s.joinedByName:
		note(s.selected[position-1].origin)
	case (isPosition || ns.at(0).is("all", "*")) && t.withinBudget(len(s.selected)):
		for _, o := range s.selected {
			note(o.origin)
		}
	default:
		note(t.expression(ns, s))
	}
}
