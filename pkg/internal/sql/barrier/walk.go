package barrier

import (
	"slices"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// eachQuery calls visit for s and for every level inside it.
func eachQuery(s *dialect.Select, visit func(*dialect.Select)) {
	visit(s)
	for _, source := range s.Sources {
		if source.Query != nil {
			eachQuery(source.Query, visit)
		}
	}
	for _, inner := range slices.Concat(s.CTEsAndBranches, subqueriesOf(slices.Concat(s.Where, s.Having, s.On, s.Outputs))) {
		eachQuery(inner, visit)
	}
}

// mayHaveSubqueryInEmptyGroup looks for no aggregate, since one in a subquery can belong to the level around it.
func mayHaveSubqueryInEmptyGroup(outline *dialect.Select) (found bool) {
	eachQuery(outline, func(s *dialect.Select) {
		found = found || !s.Grouped && len(subqueriesOf(slices.Concat(s.Outputs, s.Having))) > 0
	})
	return found
}

// subqueriesOf lists the subqueries in exprs, but not those inside them.
func subqueriesOf(exprs []dialect.Expr) (found []*dialect.Select) {
	anyExpr(exprs, func(e dialect.Expr) bool {
		if e.Query != nil {
			found = append(found, e.Query)
		}
		return false
	})
	return found
}

// anyExpr reports whether one of exprs, or an operand of theirs at any depth, passes the test. It enters no subquery.
func anyExpr(exprs []dialect.Expr, test func(dialect.Expr) bool) bool {
	return slices.ContainsFunc(exprs, func(e dialect.Expr) bool { return test(e) || anyExpr(e.Args, test) })
}

func all[T any](items []T, holds func(T) bool) bool {
	for _, item := range items {
		if !holds(item) {
			return false
		}
	}
	return true
}
