package masknotice

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// expression reads an expression. If that only passes on the values of a masked
// column, as coalesce(name, ”) does, it returns the column. It notes every other use.
func (t *tracer) expression(ns nodes, s *scope) *Column {
	if ns.find("and", "or") >= 0 {
		for _, part := range ns.split("and", "or") {
			t.NoteComputed(t.expression(part, s))
		}
		return nil
	}
	if ns.at(0).is("not") {
		t.NoteComputed(t.expression(ns.skip("not"), s))
		return nil
	}
	if tested := ns.trim("null", "not", "is", "isnull", "notnull"); len(tested) < len(ns) {
		t.NoteNullTest(t.operands(tested, s))
		return nil
	}
	if left, right, found := cutEquality(ns); found {
		t.equality(left, right, s)
		return nil
	}
	return t.operands(ns, s)
}

func cutEquality(ns nodes) (left, right nodes, found bool) {
	if left, right, found = ns.cut("distinct", "from"); found {
		return left.trim("is", "not"), right, true
	}
	at := ns.find("=", "==", "<=>", "!=", "<>", "in")
	if at < 0 {
		return nil, nil, false
	}
	return ns[:at].trim("not"), ns[at+1:].skip("any", "some", "all", "array", "unnest"), true
}

// equality compares left with a value, a list or a subquery.
func (t *tracer) equality(left, right nodes, s *scope) {
	if isPseudonymLiteral(left) {
		left, right = right, left
	}
	for len(right) == 1 && right[0].isGroup && right[0].text != "case" && !right[0].inner.isQuery() {
		right = right[0].inner.skip("array")
	}
	subject := t.operands(left, s)
	for _, candidate := range right.split(",") {
		if !subject.hasPseudonyms() || !isPseudonymLiteral(candidate) {
			t.noteEquality(subject, t.operands(candidate, s))
		}
	}
}

func isPseudonymLiteral(ns nodes) bool {
	ns, _, _ = ns.cut("::", "text")
	return len(ns) == 1 && ns[0].kind == sqltext.Literal && IsPseudonym(strings.Trim(ns[0].text, `'"`))
}

// noteEquality notes a = b. Between columns with the same mask that is a join. Otherwise it
// compares a mask with a real value.
func (t *tracer) noteEquality(a, b *Column) {
	note := t.NoteComputed
	if a != nil && b != nil && a.Distortion == b.Distortion {
		note = t.NoteMatched
	}
	t.missesPseudonyms = t.missesPseudonyms || a.isAllPseudonyms() && !b.hasPseudonyms() || b.isAllPseudonyms() && !a.hasPseudonyms()
	note(a)
	note(b)
}

// operands returns the origin of a lone operand. Where there are several, an operator computes with them all.
func (t *tracer) operands(ns nodes, s *scope) *Column {
	for rest := ns; len(rest) > 0; {
		var origin *Column
		before := ns.at(len(ns) - len(rest) - 1)
		isFirst := len(rest) == len(ns)
		origin, rest = t.operand(before, rest, s)
		if isFirst && len(rest) == 0 {
			return origin
		}
		// A type may be named as a column is, as in x::text and date '2025-01-01'.
		if !before.is("::", "as") && rest.at(0).kind != sqltext.Literal {
			t.NoteComputed(origin)
		}
	}
	return nil
}

// operand reads one name, call or group, and skips any other token.
func (t *tracer) operand(before node, ns nodes, s *scope) (origin *Column, rest nodes) {
	path, rest := ns.path()
	switch first := ns[0]; {
	case path != nil && rest.at(0).isParens():
		// Some engines let the first argument stand before the call, as in name.lower().
		if len(path) > 1 {
			t.NoteComputed(t.resolve(s, path[:len(path)-1], sourcesIfUnknown(before, ns, node{})))
		}
		return t.call(path[len(path)-1], rest[0].inner, s), t.modifiers(rest[1:], s)
	case path != nil:
		return t.resolve(s, path, sourcesIfUnknown(before, ns, rest.at(0))), rest
	case first.isGroup && first.text == "case":
		return t.caseExpression(first.inner, s), ns[1:]
	case first.isGroup:
		for _, argument := range t.arguments(first.inner, s) {
			origin = strongerMask(origin, argument.origin)
			t.sources |= argument.sources
		}
	case first.is("#"):
		t.untraceable = true // a column by its position
	}
	return origin, ns[1:]
}

// modifiers reads the FILTER and OVER that follow a call.
func (t *tracer) modifiers(ns nodes, s *scope) (rest nodes) {
	defer t.resetSources(t.sources)
	for ; ns.at(0).is("filter", "over") && len(ns) > 1; ns = ns[2:] {
		for _, condition := range t.arguments(ns[1].inner.skip("where"), s) {
			t.NoteComputed(condition.origin)
		}
	}
	return ns
}

// arguments reads what stands in parentheses: a query, a window or a list.
func (t *tracer) arguments(ns nodes, s *scope) (arguments []output) {
	if ns.isQuery() {
		return t.query(ns, s, nil)
	}
	ns, order, _ := ns.cut("order", "by")
	if len(ns) > 0 { // alone, as in mode() WITHIN GROUP (ORDER BY name), the keys are the values
		defer t.resetSources(t.sources)
	}
	ns, partition, _ := ns.cut("partition", "by")
	t.sortKeys(order, &scope{outer: s})
	t.groupKeys(partition, &scope{outer: s})
	for _, argument := range ns.skip("distinct", "all").trim("nulls", "ignore", "respect").split(",") {
		o := t.traced(func() *Column { return t.expression(argument, s) })
		arguments = append(arguments, o)
		if ns[0].is("distinct") {
			t.NoteMatched(o.origin)
		}
	}
	return arguments
}

// These functions return or collect values without comparing them, so a mask passes through.
var (
	returnsAnyArgument = strings.Fields("coalesce ifnull lag lead array row struct " +
		"json_build_object jsonb_build_object json_object struct_pack")
	returnsFirstArgument = strings.Fields("any_value arbitrary first last first_value last_value nth_value arg_max arg_min max_by min_by " +
		"array_agg list string_agg group_concat json_agg jsonb_agg json_group_array to_json to_jsonb row_to_json")
)

func (t *tracer) call(function string, inner nodes, s *scope) (result *Column) {
	if _, source, found := inner.cut("from"); found && function == "extract" {
		inner = source
	}
	t.untraceable = t.untraceable || function == "columns"
	for i, argument := range t.arguments(inner, s) {
		origin, isBranch := argument.origin, i > 0 && (function == "if" || function == "iif")
		if !givesNoTextOf(function, i) {
			t.sources |= argument.sources
		}
		switch {
		case function == "exists" || function == "grouping":
		case function == "count":
			t.NoteNullTest(origin)
		case function == "approx_count_distinct":
			t.NoteMatched(origin)
		case slices.Contains(returnsAnyArgument, function), i == 0 && slices.Contains(returnsFirstArgument, function), isBranch:
			result = strongerMask(result, origin)
		case function == "min" || function == "max":
			result = origin
			t.NoteComputed(origin)
		default:
			t.NoteComputed(origin)
		}
	}
	return result
}

// caseExpression reads a CASE.
func (t *tracer) caseExpression(ns nodes, s *scope) (result *Column) {
	ns, otherwise, _ := ns.cut("else")
	for _, branch := range ns.split("when") {
		test, then, _ := branch.cut("then")
		t.NoteComputed(t.traced(func() *Column { return t.expression(test, s) }).origin)
		result = strongerMask(result, t.expression(then, s))
	}
	return strongerMask(result, t.expression(otherwise, s))
}
