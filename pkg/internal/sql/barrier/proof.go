package barrier

import (
	"slices"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// proof shows that expressions cannot fail, whatever the rows hold. It works from an allow-list: an expression
// of any other form may fail. An error that depends on no row counts too, because an engine raises it only on
// meeting a row, and so reveals that there is one:
//
//	SELECT 1 FROM t WHERE id = 5 AND n = 2147483647 + 1
type proof struct {
	*planner
	// covered gathers the dataset references of the levels that it has checked, subqueries included.
	covered []reference
	// innerOutputMayFail is set once it has met a subquery in FROM with an output that may fail.
	innerOutputMayFail bool
}

// predicatesCannotFail checks all that the planner may evaluate together with a level's row filters: WHERE, ON, USING
// and HAVING, over datasets that are plain tables, and over subqueries of which the same holds. The planner may merge
// such a subquery with the level, or move predicates in and out, and finds none that can fail wherever it looks.
func (p *proof) predicatesCannotFail(l *level) bool {
	if p.steps > maxSteps || l.Incomplete || l.hasOtherSources || !all(l.references, p.cover) {
		return false
	}
	for _, name := range l.Using {
		if v, ok := p.storedColumn(l, dialect.Expr{Name: name}); !ok || v.kind == schema.Other {
			return false
		}
	}
	cannotFail := func(predicate dialect.Expr) bool { return p.predicateCannotFail(l, predicate) }
	return all(l.Where, cannotFail) && all(l.On, cannotFail) &&
		all(l.Having, func(predicate dialect.Expr) bool { return runsAfterGrouping(l, predicate) || cannotFail(predicate) })
}

// cover takes a FROM item into the proof.
func (p *proof) cover(r reference) bool {
	p.steps++
	l := r.inner
	if l == nil {
		p.covered = append(p.covered, r)
		return r.IsPlainTable
	}
	// The subqueries of an output are not covered, since they are judged on their own.
	outputs := proof{planner: p.planner}
	cannotFail := func(e dialect.Expr) bool {
		if e.Op == dialect.Column {
			matches, certain := l.lookUp(e)
			return certain && len(matches) > 0 && all(matches, func(m match) bool { return !m.Computed })
		}
		_, ok := outputs.safeValue(l, e)
		return ok
	}
	p.innerOutputMayFail = p.innerOutputMayFail || !all(l.Outputs, cannotFail) || !all(l.Having, cannotFail)
	return !p.mayDecorrelate(l.Outputs) && !p.mayDecorrelate(l.Having) && p.predicatesCannotFail(l)
}

// runsAfterGrouping recognises a HAVING predicate that cannot be pushed down, because it compares an aggregate:
//
//	SELECT title FROM t GROUP BY title HAVING sum(n) > 1 / 0
//
// It does not hold in a subquery, where the aggregate might be an outer level's, and so a constant.
func runsAfterGrouping(l *level, predicate dialect.Expr) bool {
	return l.outer == nil && predicate.Op == dialect.Compare && isAggregate(predicate.Args[0]) && l.outputCannotFail(predicate.Args[0])
}

func isAggregate(e dialect.Expr) bool {
	return e.Op == dialect.Count || e.Op == dialect.MinOrMax || e.Op == dialect.SumOrAvg
}

// predicateCannotFail also wants a boolean, since a conversion to one may fail: WHERE title
func (p *proof) predicateCannotFail(l *level, e dialect.Expr) bool {
	v, ok := p.safeValue(l, e)
	return ok && v.kind == schema.Bool
}

// safeValue is the allow-list of expressions. It describes e's result, and reports whether e cannot fail.
func (p *proof) safeValue(l *level, e dialect.Expr) (value, bool) {
	p.steps += l.lookupCost
	if p.steps > maxSteps {
		return value{}, false
	}
	args := make([]value, len(e.Args))
	for i, arg := range e.Args {
		var ok bool
		if args[i], ok = p.safeValue(l, arg); !ok {
			return value{}, false
		}
	}
	switch e.Op {
	case dialect.Column:
		return p.storedColumn(l, e)
	case dialect.Star:
		return value{}, l.hasNoComputedColumn()
	case dialect.Literal:
		return literalValue(e)
	case dialect.Compare:
		if p.comparesAnyTypes && len(args) > 1 {
			first := args[max(0, slices.IndexFunc(args, func(v value) bool { return v.literal == nil }))]
			args = append(slices.DeleteFunc(args, func(v value) bool { return v.literal != nil && v.literal.KnownValid }), first)
		}
		return boolean, compareSafely(args)
	case dialect.Like:
		return boolean, args[0].kind == schema.Text && args[0].collation == "" && isSafePattern(args[1])
	case dialect.TextFunction:
		return value{kind: schema.Text, collation: args[0].collation}, args[0].kind == schema.Text && args[0].literal == nil
	case dialect.IsNull:
		return boolean, true
	case dialect.Logic:
		return boolean, all(args, func(arg value) bool { return arg.kind == schema.Bool })
	case dialect.Count:
		return value{kind: schema.Decimal, size: short}, all(args, func(arg value) bool { return arg.kind != schema.Other })
	case dialect.MinOrMax:
		return value{kind: args[0].kind, collation: args[0].collation, size: args[0].size}, args[0].kind != schema.Other
	case dialect.SumOrAvg:
		if args[0].size == short && p.optimizer.IsShortNumber != nil {
			return value{kind: schema.Decimal, size: total}, true
		}
		return exactNumber, args[0].kind == schema.Decimal && p.optimizer.UnboundedDecimals
	case dialect.Product:
		if scalesTotal(args[0], args[1]) || scalesTotal(args[1], args[0]) {
			return value{kind: schema.Decimal, size: scaledTotal}, true
		}
		// 0.2 * avg(n) is computed as a decimal. 2 * n may overflow as an integer, and so may a chain of products.
		asDecimal := args[0].kind == schema.Decimal && args[1].kind == schema.Decimal && slices.ContainsFunc(args, isDecimalLiteral)
		chained := e.Args[0].Op == dialect.Product || e.Args[1].Op == dialect.Product
		return exactNumber, asDecimal && !chained && p.optimizer.UnboundedDecimals
	case dialect.ScalarSubquery, dialect.Exists, dialect.InSubquery:
		return p.safeSubquery(l, e, args)
	default:
		return value{}, false
	}
}

// storedColumn accepts a name if every column that it may mean is of one kind: stored and unmasked, or a safe result of a subquery.
func (p *proof) storedColumn(l *level, e dialect.Expr) (value, bool) {
	var v value
	matches := l.resolve(e)
	for i, m := range matches {
		next := value{kind: comparisonKind(m.Type.Kind), collation: m.Collation}
		next.isNumberToo = next.kind == schema.Bool && p.optimizer.BooleansAreNumbers
		if !p.optimizer.ComparesSafely(m.Type) {
			next.kind = schema.Other
		}
		if isShort := p.optimizer.IsShortNumber; isShort != nil && isShort(m.Type) {
			next.size = short
		}
		if m.result != nil {
			next = *m.result
		}
		if m.StoredSQL == "" && m.result == nil || i > 0 && next != v {
			return value{}, false
		}
		v = next
	}
	return v, len(matches) > 0
}

// safeSubquery checks the whole of a subquery, outputs too, since it may be run for a hidden row.
func (p *proof) safeSubquery(outer *level, e dialect.Expr, args []value) (value, bool) {
	l, inside := p.newLevel(e.Query, outer), proof{planner: p.planner}
	if !inside.predicatesCannotFail(l) || inside.innerOutputMayFail || len(l.Outputs) == 0 {
		return value{}, false
	}
	if p.optimizer.DropsNestedJoins && e.Op != dialect.ScalarSubquery && !avoidNestedJoins(inside.covered) {
		return value{}, false
	}
	p.covered = append(p.covered, inside.covered...)
	var first value
	for i, output := range slices.Backward(l.Outputs) {
		v, ok := p.safeValue(l, output)
		// A later output may be a key to sort or group by, so it must be safe to compare.
		if !ok || i > 0 && v.kind == schema.Other {
			return value{}, false
		}
		first = v
	}
	first = first.asColumn()
	switch e.Op {
	case dialect.Exists:
		return boolean, true
	case dialect.InSubquery:
		return boolean, compareSafely(append(args, first))
	default:
		// A second row is an error: a.n = (SELECT b.n FROM t b)
		return first, !l.Grouped && aggregatesOwnRows(l, l.Outputs[0])
	}
}

// avoidNestedJoins is for the datasets in an IN or EXISTS. A row filter can be written as no join, but a view's own subquery cannot.
func avoidNestedJoins(references []reference) (ok bool) {
	for _, r := range references {
		r.decision.mustNotJoin = r.FilterHasSubquery
	}
	return all(references, func(r reference) bool { return !r.SourceDropsLate })
}

// aggregatesOwnRows reports whether e makes one row of all the level's rows.
// An aggregate of an outer level's column does not: (SELECT max(a.n) FROM t b)
func aggregatesOwnRows(l *level, e dialect.Expr) bool {
	if !isAggregate(e) {
		return e.Op == dialect.Product && slices.ContainsFunc(e.Args, func(arg dialect.Expr) bool { return aggregatesOwnRows(l, arg) })
	}
	if len(e.Args) == 0 {
		return true
	}
	matches, _ := l.lookUp(e.Args[0])
	return len(matches) > 0
}
