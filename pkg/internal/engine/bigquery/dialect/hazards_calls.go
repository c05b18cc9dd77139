package dialect

import (
	"slices"

	"github.com/sqlc-dev/zetajones/ast"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

var (
	// safeAggregates cannot fail, whatever they are given.
	safeAggregates = sqltext.Words(`any_value array_agg bit_and bit_or bit_xor count countif grouping logical_and logical_or
		max max_by min min_by string_agg approx_count_distinct cume_dist dense_rank percent_rank rank row_number first_value last_value`)
	// summingAggregates can overflow.
	summingAggregates = sqltext.Words(`sum avg corr covar_pop covar_samp stddev stddev_pop stddev_samp var_pop var_samp variance`)
	otherAggregates   = sqltext.Words(`array_concat_agg approx_quantiles approx_top_count approx_top_sum hll_count.init hll_count.merge
		hll_count.merge_partial kll_quantiles.init_float64 kll_quantiles.init_int64 kll_quantiles.merge_float64 kll_quantiles.merge_int64
		kll_quantiles.merge_partial kll_quantiles.merge_point_float64 kll_quantiles.merge_point_int64
		st_centroid_agg st_extent st_union_agg`)
	// pickingAggregates give one of their first argument's values.
	pickingAggregates = sqltext.Words(`any_value max max_by min min_by first_value last_value nth_value percentile_disc`)
	// countingAggregates give at most the number of rows.
	countingAggregates = sqltext.Words(`count countif grouping approx_count_distinct dense_rank ntile rank row_number`)

	// takesDatePart gives the position of the argument that names one, and no column.
	takesDatePart = map[string]int{
		"date_trunc": 1, "datetime_trunc": 1, "timestamp_trunc": 1, "time_trunc": 1, "last_day": 1,
		"date_diff": 2, "datetime_diff": 2, "timestamp_diff": 2, "time_diff": 2, "normalize": 1, "normalize_and_casefold": 1,
	}
	// takesInterval holds the functions for which INTERVAL is syntax, and no value that could be out of range.
	takesInterval = sqltext.Words(`date_add date_sub datetime_add datetime_sub timestamp_add timestamp_sub time_add time_sub
		generate_date_array generate_timestamp_array`)
)

const (
	// maxRows is above the number of rows in any result.
	maxRows = 1e13
	// sumHeadroom is how many of the largest values a sum must be able to hold.
	sumHeadroom = 1e9
)

// call is a scalar function's name and the values of its arguments.
type call struct {
	name string
	args []value
	// part is the date part that it names, if any.
	part string
}

func (p *proof) call(n *ast.FunctionCall, e *environment) value {
	name := functionName(n.Function)
	switch {
	case safeAggregates[name] || summingAggregates[name] || otherAggregates[name]:
		if e.aggregates != nil {
			*e.aggregates = true
		}
		return p.aggregate(n, e, false)
	case len(n.Args) > 0 && (name == "iferror" || name == "iserror" || name == "nulliferror"):
		return p.ifError(name, n.Args, e)
	}
	c := p.arguments(name, n.Args, e)
	v, safe := p.scalar(c)
	switch {
	case !functions[name] || hasModifiers(n):
		all := p.combine(v, p.modifiers(n, e))
		all.needs = needsNothing
		return p.withHazard(all, n, "use built-in functions in its place")
	case safe || len(n.Function.Names) > 1 && sqltext.Fold(n.Function.Names[0].Name) == "safe":
		return v
	}
	return p.withHazard(v, n, "write SAFE."+p.text(n))
}

func (p *proof) arguments(name string, nodes []ast.Node, e *environment) call {
	c := call{name: name}
	for i, node := range nodes {
		if at, takes := takesDatePart[name]; takes && at == i && datePart(node) != "" {
			c.part = datePart(node)
			continue
		}
		var v value
		if interval, ok := node.(*ast.IntervalExpr); ok && takesInterval[name] {
			if count := p.expr(interval.Value, e); count.typ == intType {
				v = count.as(intervalType).withMaxAbs(count.magnitude() * yearsIn(interval.DatePart))
			} else {
				v = count.as(intervalType)
			}
		} else if lambda, ok := node.(*ast.Lambda); ok {
			// Its parameters stand for elements of the other arguments, and may hide any name.
			elements := relation{unnamed: []value{p.combine(c.args...)}}
			v = p.expr(lambda.Body, &environment{outer: e, items: []fromItem{{relation: elements}}}).as("")
		} else {
			v = p.expr(node, e)
		}
		c.args = append(c.args, v)
	}
	return c
}

// ifError covers IFERROR, ISERROR and NULLIFERROR. They are not relied on for a subquery, an
// aggregate, or an expression that stands in another query.
func (p *proof) ifError(name string, args []ast.Node, e *environment) value {
	before := p.inIfError
	p.inIfError = true
	tried := p.expr(args[0], e)
	p.inIfError = before
	if name == "iserror" {
		return tried.as(boolType)
	}
	// The bounds hold only for a result that is in range.
	tried = tried.as(tried.typ)
	return p.choice([]value{tried}, append(p.exprs(args[1:], e), tried))
}

func hasModifiers(n *ast.FunctionCall) bool { return n.IsChained || len(n.Children()) > 1+len(n.Args) }

// modifiers combines what follows the arguments, such as ORDER BY.
func (p *proof) modifiers(n *ast.FunctionCall, e *environment) value {
	return p.combineNodes(n.Children()[1+len(n.Args):], e)
}

func (p *proof) window(n *ast.AnalyticFunctionCall, e *environment) value {
	over := p.output(p.children(n.WindowSpec, e.withShadowableAliases()))
	function, ok := n.Expr.(*ast.FunctionCall)
	if !ok {
		return p.withHazardUnless(false, p.combine(over, p.children(n, e)), n)
	}
	if frame := n.WindowSpec.WindowFrame; frame != nil && frame.Unit != "ROWS" {
		p.newHazard(value{}, n, adviceMoveToFrom)
	}
	return p.aggregate(function, e, true)
}

// aggregate covers a window function too. Its arguments are computed like a
// select list, and nothing of them can follow its result into a predicate.
func (p *proof) aggregate(n *ast.FunctionCall, e *environment, windowed bool) value {
	name, inIfError := functionName(n.Function), p.inIfError
	p.inIfError, p.notSingleScan = false, true // a filter on the result waits for it, as for a join
	e = e.withShadowableAliases()
	args := p.exprs(n.Args, e)
	all := p.output(p.combine(append(args, p.modifiers(n, e))...))
	p.inIfError = inIfError
	first := append(args, value{})[0]
	v := value{collated: all.collated}
	switch {
	case countingAggregates[name]:
		v.typ, v.maxAbs = intType, maxRows
	case pickingAggregates[name]:
		v.typ, v.maxAbs = first.typ, first.maxAbs
		// A planner may know that the max of a grouping key is the key.
		if !windowed && len(first.inputs) > 0 && len(e.keys.with(first.inputs)) == len(e.keys) {
			return all.as(first.typ)
		}
	case name == "lag" || name == "lead":
		v = p.oneOf(slices.Concat([]value{first}, args[min(2, len(args)):])...)
	case name == "string_agg":
		v.typ = first.typ
	case name == "array_agg" || name == "approx_quantiles":
		v.typ, v.maxAbs = first.typ.array(), first.maxAbs
	case name == "sum":
		v.typ, v.maxAbs = first.typ, first.magnitude()*maxRows
	case name == "avg":
		v.typ, v.maxAbs = first.typ, first.magnitude()
		if v.typ == intType {
			v.typ = floatType
		}
	}
	switch {
	case safeAggregates[name] && n.LimitOffset == nil:
	case (name == "lag" || name == "lead") && (len(args) == 1 || len(args) > 1 && args[1].isCountLiteral()):
	case summingAggregates[name]:
		p.sum(n, name, args, all, windowed)
	default:
		p.newHazard(all, n, adviceMoveToFrom)
	}
	return p.asGroupResult(v)
}

// sum notes an overflow that a caller could bring about. A planner may add up
// rows ahead of a join, and the caller may scale one row's share: sum(IF(id = 5, n * n, 0)). Stored
// integers overflow only if a subquery repeats them.
func (p *proof) sum(n *ast.FunctionCall, name string, args []value, all value, windowed bool) {
	overflows := func(v value) bool {
		switch name {
		case "sum":
			return v.magnitude()*sumHeadroom > typeRanges[v.typ].alwaysFits
		case "avg":
			return !v.typ.isNumber() || v.magnitude() > typeRanges[bigNumericType].neverExceeds
		}
		return v.magnitude() > typeRanges[bigNumericType].neverExceeds
	}
	scaled := slices.ContainsFunc(args, func(v value) bool { return overflows(v) && !v.unscaled })
	if !scaled && (name != "sum" || len(args) == 0 || args[0].typ != intType || !overflows(args[0])) {
		return
	}
	widened := "CAST(" + p.text(n.Args[0]) + " AS BIGNUMERIC)"
	if t := args[0].typ; t != intType && t != numericType {
		widened = "CAST(SAFE_CAST(" + p.text(n.Args[0]) + " AS NUMERIC) AS BIGNUMERIC)"
	}
	hazard := p.newHazard(all, n, "write its argument as "+widened+", which cannot overflow")
	if scaled && !windowed && p.mayPrecedeFilter(all) {
		p.refuse(hazard)
	}
}
