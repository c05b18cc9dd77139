package masked

import (
	"slices"
	"strconv"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// selectList sets s.selected. No list, as DuckDB allows, is a star.
func (t *tracer) selectList(ns nodes, s *scope) {
	distinct := ns.at(0).is("distinct")
	var distinctOn nodes
	if ns = ns.skip("all", "distinct", "as", "struct"); ns.at(0).is("on") && len(ns) > 1 {
		distinct, distinctOn, ns = false, ns[1].inner, ns[2:]
	}
	if len(ns) == 0 {
		s.selected = t.star(s.relations)
	}
	hasStar := len(ns) == 0
	for _, item := range ns.split(",") {
		outputs, isStar := t.starItem(item, s)
		if !isStar {
			outputs = []output{t.item(item, s)}
		}
		s.selected, hasStar = append(s.selected, outputs...), hasStar || isStar
	}
	s.merged = s.merged && hasStar
	t.groups(distinctOn, s)
	for _, o := range s.selected {
		if distinct {
			t.Match(o.origin)
		}
	}
}

// operatorWords cannot stand before an alias.
var operatorWords = []string{"and", "or", "not", "is", "like", "ilike", "glob", "regexp", "to", "between", "from", "in", "zone", "escape"}

func (t *tracer) item(ns nodes, s *scope) output {
	last, before := ns.at(len(ns)-1), ns.at(len(ns)-2)
	switch path, rest := ns.path(); {
	case path != nil && len(rest) == 0:
		return output{last.text, t.resolve(s, path)}
	case len(ns) == 1 && last.isParens() && len(last.inner) > 0 && !last.inner.isQuery() && last.inner.find(",") < 0:
		return t.item(last.inner, s) // as in DISTINCT(name), which keeps its name
	case ns.at(1).is(":"):
		return output{ns[0].text, t.value(ns[2:], s)}
	case before.is("as"):
		return output{last.text, t.value(ns[:len(ns)-2], s)}
	case last.isName() && !last.is("null", "isnull", "notnull") && before.kind != sqltext.Symbol && !before.is(operatorWords...):
		return output{last.text, t.value(ns[:len(ns)-1], s)}
	}
	return output{origin: t.value(ns, s)}
}

// starItem expands * or t.*, with the columns that it leaves out or replaces.
func (t *tracer) starItem(ns nodes, s *scope) (outputs []output, isStar bool) {
	path, rest := ns.path()
	switch {
	case ns[0].is("*"):
		outputs, rest = t.star(s.relations), ns[1:]
	case len(path) == 2 && path[1] == "*" && t.spend(len(s.relations)):
		outputs = t.star(slices.DeleteFunc(slices.Clone(s.relations), func(r relation) bool { return r.alias != path[0] }))
	default:
		return nil, false
	}
	for ; len(rest) > 0 && t.spend(len(outputs)*(1+len(rest.at(1).inner))); rest = rest[2:] {
		if !rest.at(1).isParens() || !rest[0].is("except", "exclude", "replace") {
			t.lost = true
			break
		}
		for _, item := range rest[1].inner.split(",") {
			changed := t.item(item, s)
			at := slices.IndexFunc(outputs, func(o output) bool { return o.name == changed.name })
			if at >= 0 && rest[0].is("replace") {
				outputs[at] = changed
			} else if at >= 0 {
				outputs = slices.Delete(outputs, at, at+1)
			}
		}
	}
	return outputs, true
}

// groups reads the list of GROUP BY, DISTINCT ON or PARTITION BY.
func (t *tracer) groups(ns nodes, s *scope) {
	for _, key := range ns.split(",") {
		if sets := key.skip("rollup", "cube", "grouping", "sets"); len(sets) == 1 && sets[0].isParens() && !sets[0].inner.isQuery() {
			t.groups(sets[0].inner, s)
		} else {
			t.key(key, s, t.Match)
		}
	}
}

// order reads the list of ORDER BY, in which a result column's name comes first.
func (t *tracer) order(ns nodes, s *scope) {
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
		if origin, found := t.named(s.selected, key.at(0).text); found && len(key) == 1 && key[0].isName() {
			t.Compute(origin)
		} else {
			t.key(key, s, t.Compute)
		}
	}
}

// key reads an expression, a position in the select list or ALL.
func (t *tracer) key(ns nodes, s *scope, note func(*Column)) {
	position, err := strconv.Atoi(ns.at(0).text)
	switch isPosition := len(ns) == 1 && ns[0].kind == sqltext.Literal && err == nil && position > 0; {
	case isPosition && position <= len(s.selected) && !s.merged:
		note(s.selected[position-1].origin)
	case (isPosition || ns.at(0).is("all", "*")) && t.spend(len(s.selected)):
		for _, o := range s.selected {
			note(o.origin)
		}
	default:
		note(t.value(ns, s))
	}
}
