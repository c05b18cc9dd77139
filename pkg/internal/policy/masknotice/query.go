package masknotice

import (
	"maps"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// maxSteps bounds the work on one text, since stars can multiply columns at every level.
const maxSteps = 2_000_000

// tracer follows masked columns through one text.
type tracer struct {
	*Uses
	steps int
	// untraceable is set by a construct that it cannot follow, such as PIVOT.
	untraceable bool
	// sources gathers those of the expression under way.
	sources Sources
	// sourcesLost is set where a result column may have other sources than it seems to.
	sourcesLost bool
}

// withinBudget adds to the work done, and reports whether the trace may go on.
func (t *tracer) withinBudget(steps int) bool {
	t.steps += steps
	return t.steps <= maxSteps
}

// Trace notes the uses in a query that has passed the guard. It returns the
// masked column whose values the first result column holds, or nil.
func (u *Uses) Trace(sql string) *Column {
	t, tree := &tracer{Uses: u}, readTree(u.Syntax, sql, u.Facts)
	outputs := t.query(tree, nil, nil)
	if t.untraceable || t.steps > maxSteps {
		t.assumeComputed(tree)
	}
	return strongestOrigin(outputs[:min(1, len(outputs))])
}

// assumeComputed is the fallback for a text that cannot be traced. It notes
// the masked columns of every dataset that the text names.
func (t *tracer) assumeComputed(tree nodes) {
	names := map[string]bool{}
	tree.names(func(name string) { names[name] = true })
	for _, name := range slices.Sorted(maps.Keys(names)) {
		for _, o := range t.dataset(name) {
			t.NoteComputed(o.origin)
		}
	}
}

func (t *tracer) dataset(name string) (outputs []output) {
	columns := t.Datasets(name)
	for i, column := range columns {
		outputs = append(outputs, output{name: strings.ToLower(column.Name), sources: column.Sources})
		if column.Distortion != None {
			outputs[i].origin = &columns[i]
		} else {
			outputs[i].sources |= unmasked
		}
	}
	return outputs
}

// query gives a query's columns. firstTerm, if set, gets those of its first
// term before the others are read, which is what a recursive CTE needs.
func (t *tracer) query(ns nodes, outer *scope, firstTerm func([]output)) []output {
	defer t.resetSources(t.sources)
	ns, outer = t.with(ns, outer)
	t.untraceable = t.untraceable || ns.find("|>") >= 0
	ns, order, _ := ns.cut("order", "by")
	term, operator, rest := cutSetOperation(ns)
	outputs, s := t.term(term, outer)
	if firstTerm != nil {
		firstTerm(outputs)
	}
	for operator != nil {
		before := operator
		term, operator, rest = cutSetOperation(rest)
		others, _ := t.term(term, outer)
		outputs, s = t.combine(outputs, others, before), &scope{outer: outer}
	}
	s.selected = outputs
	t.sortKeys(order, s)
	return outputs
}

func (t *tracer) with(ns nodes, outer *scope) (nodes, *scope) {
	if !ns.at(0).is("with") {
		return ns, outer
	}
	s := &scope{outer: outer, ctes: map[string]*cte{}}
	recursive := ns.at(1).is("recursive")
	for ns = ns.skip("with", "recursive"); ; ns = ns[1:] {
		head, rest, _ := ns.cut("as")
		if rest = rest.skip("not", "materialized"); len(rest) == 0 {
			t.untraceable = true
			return nil, s
		}
		name, own := head.at(0).text, &cte{}
		declare := func(outputs []output) { own.outputs, s.ctes[name] = t.renamed(outputs, head.at(1)), own }
		firstTerm := declare
		// Engines differ in which of two CTEs of one name they read.
		t.sourcesLost = t.sourcesLost || s.cte(name) != nil
		if !recursive && (s.cte(name) != nil || t.Datasets(name) != nil) {
			firstTerm = nil // within its own definition the name keeps its old meaning
		}
		outputs := t.query(rest[0].inner, s, firstTerm)
		if own.isRead {
			settleRecursion(own.outputs, outputs)
		}
		declare(outputs)
		if ns = rest[1:]; !ns.at(0).is(",") {
			t.untraceable = t.untraceable || ns.at(0).is("search", "cycle")
			return ns, s
		}
	}
}

func cutSetOperation(ns nodes) (term, operator, rest nodes) {
	for i, n := range ns {
		if n.is("union", "intersect") || n.is("except") && !ns.at(i-1).is("*") {
			rest = ns[i+1:].skip("all", "distinct", "by", "name", "strict", "corresponding")
			return ns[:i], ns[i : len(ns)-len(rest)], rest
		}
	}
	return ns, nil, nil
}

// combine gives the columns of a set operation.
func (t *tracer) combine(left, right []output, operator nodes) []output {
	if !t.withinBudget(len(left) + len(right)) {
		return nil
	}
	isUnion, byName := operator.at(0).is("union"), operator.find("name", "corresponding") >= 0
	keepsAll := isUnion && operator.find("all") >= 0
	if byName {
		t.sourcesLost = t.sourcesLost || slices.ContainsFunc(slices.Concat(left, right), isUnnamed)
	} else {
		t.sourcesLost = t.sourcesLost || len(left) != len(right) || !isInOrder(left) || !isInOrder(right)
	}
	outputs := slices.Clone(left)
	for i, other := range right {
		if byName {
			t.withinBudget(len(outputs))
			i = slices.IndexFunc(outputs, func(o output) bool { return o.name == other.name })
		}
		if i < 0 || i >= len(outputs) {
			outputs = append(outputs, other)
			continue
		}
		if !keepsAll {
			t.noteEquality(outputs[i].origin, other.origin)
		}
		if isUnion { // EXCEPT and INTERSECT give only values of the left side
			outputs[i].origin = unitedOrigin(outputs[i], other)
			outputs[i].sources |= other.sources
		}
	}
	if byName {
		return inAnyOrder(outputs)
	}
	return outputs
}

// unitedOrigin gives the origin of a column that holds the values of both. Among
// real values, a pseudonym no longer stands for every row of its person.
func unitedOrigin(a, b output) *Column {
	origin := strongerMask(a.origin, b.origin)
	if origin.isAllPseudonyms() && (a.sources|b.sources)&unmasked != 0 {
		mixed := *origin
		mixed.Distortion = SomePseudonyms
		return &mixed
	}
	return origin
}

// term reads one SELECT, and returns its scope too.
func (t *tracer) term(ns nodes, outer *scope) ([]output, *scope) {
	s := &scope{outer: outer}
	switch first := ns.at(0); {
	case first.isParens():
		return t.query(first.inner, outer, nil), s
	case first.is("table"):
		t.from(ns[1:], s)
		return t.allOutputs(s.relations), s
	case first.is("values"):
		rows := t.traced(func() *Column { return t.expression(ns[1:], s) })
		t.NoteComputed(rows.origin)
		return slices.Repeat([]output{{sources: rows.sources}}, max(1, len(ns.at(1).inner.split(",")))), s
	case !first.is("select", "from"):
		t.untraceable = true
		return nil, s
	}
	clauses := cutClauses(ns)
	t.from(clauses["from"], s)
	t.selectList(clauses["select"], s)
	for _, clause := range []string{"where", "having", "qualify", "window"} {
		t.NoteComputed(t.expression(clauses[clause], s))
	}
	t.groupKeys(clauses["group"].skip("by", "distinct"), s)
	return s.selected, s
}

// startsLimit reports whether LIMIT, OFFSET or FETCH starts at i. The last two may also name a column.
func (ns nodes) startsLimit(i int) bool {
	n, next := ns.at(i), ns.at(i+1)
	return n.is("limit") || n.is("offset") && (next.kind == sqltext.Literal || next.isParens()) || n.is("fetch") && next.is("first", "next")
}

// cutClauses splits a SELECT at its keywords.
func cutClauses(ns nodes) map[string]nodes {
	clauses, start := map[string]nodes{}, 0
	for i := 1; i <= len(ns); i++ {
		n := ns.at(i)
		isOperator := n.is("from") && ns.at(i-1).is("distinct") && ns.at(i-2).is("is", "not") || n.is("group") && !ns.at(i+1).is("by")
		if i == len(ns) || ns.startsLimit(i) || n.is("select", "from", "where", "group", "having", "qualify", "window") && !isOperator {
			clauses[ns[start].text], start = ns[start+1:i], i
		}
	}
	return clauses
}
