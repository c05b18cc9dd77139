package saved

import (
	"slices"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

func (r *reader) expression(ns nodes, at place) {
	separators := []string{"or", ",", "when", "then", "else", "as", "where"}
	at.isConjunct = at.isConjunct && ns.find(separators...) < 0
	for _, part := range ns.split(append(separators, "and")...) {
		if len(part) == 1 && part[0].isParens() && !part[0].inner.isQuery() {
			r.expression(part[0].inner, at)
			continue
		}
		within := at
		within.isConjunct = false
		if part[0].is("not") {
			r.expression(part[1:], within)
			continue
		}
		r.comparison(part, at)
		for i := range part {
			r.operand(part, i, within)
		}
	}
}

// takeAnyType lists the functions that give an argument no type.
var takeAnyType = sqltext.Words("concat concat_ws format count row num_nulls num_nonnulls to_json to_jsonb " +
	"json_build_array json_build_object jsonb_build_array jsonb_build_object json_object_agg jsonb_object_agg")

func (r *reader) operand(ns nodes, i int, at place) {
	switch n, before := ns[i], ns.at(i-1); {
	case n.site != nil:
		n.site.needsParens = before.is("interval")
		n.site.lacksContext = n.site.lacksContext || ns.at(i+1).is("isnull", "notnull") || ns.at(i+1).is("is") && ns.last().is("null")
	case n.isParens() && n.inner.isQuery():
		r.query(n.inner, at.level)
	case n.isGroup:
		for _, item := range n.inner.split(",") {
			if len(item) == 1 && item[0].site != nil {
				item[0].site.inList = before.is("in") || n.text == "[" && (!before.isName() || before.is("array", "in"))
				item[0].site.lacksContext = before.isName() && takeAnyType[before.text]
			}
		}
		r.expression(n.inner, at)
	}
}

var operators = []string{"=", "==", "<=>", "<>", "!=", "<", "<=", ">", ">=", "in", "between", "like", "ilike"}

func (r *reader) comparison(ns nodes, at place) {
	i := ns.find(operators...)
	if i < 1 {
		return
	}
	operator, left, right := ns[i], ns[:i], ns[i+1:]
	c := &comparison{Span: ns.span(), place: at, isEquality: operator.is("=", "==", "in")}
	if left.last().is("not") {
		left, c.isEquality = left[:i-1], false
	}
	operands := []nodes{left, right}
	switch {
	case operator.is("in") && (len(right) != 1 || !right[0].isGroup || right[0].inner.isQuery()):
		return
	case operator.is("in"):
		operands = append(operands[:1], right[0].inner.split(",")...)
	case operator.is("between"):
		operands[1], right = right.cut("and")
		operands = append(operands, right)
	}
	column := slices.IndexFunc(operands, func(operand nodes) bool { return operand.path() != nil })
	if column < 0 || !slices.ContainsFunc(operands, func(operand nodes) bool { return operand.site() != nil }) {
		return
	}
	c.path, c.column, c.isPattern = operands[column].path(), operands[column].span(), operator.is("like", "ilike")
	c.others = slices.Delete(operands, column, column+1)
	for _, operand := range c.others {
		if s := operand.site(); s != nil {
			s.comparison = c
		} else {
			c.isEquality = false
		}
	}
	r.comparisons = append(r.comparisons, c)
}
