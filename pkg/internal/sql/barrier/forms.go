package barrier

import (
	"slices"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// A row filter with a subquery has two forms: a join, and a test of each row on the scan. Where the proof allows
// both, or a barrier as well, this file chooses. Nothing here bears on safety.

// manySources is the number of FROM items from which a wrong estimate can lead a planner to a ruinous order of joins.
const manySources = 5

// chooseForms makes tests of the level's filters where the engine would do badly with joins. It follows the level's inner queries.
func (p *planner) chooseForms(l *level) {
	l.isLookup = slices.ContainsFunc(l.references, func(r reference) bool {
		return r.inner != nil && r.inner.isLookup || r.inner == nil && r.decision.isLookup
	})
	for _, r := range l.references {
		switch {
		case r.inner != nil || !r.decision.OmitBarrier:
		case p.optimizer.ListsSubqueriesFirst && l.isLookup && r.CanFilterOnScan,
			p.optimizer.MisjudgesSubqueries && len(l.Sources) >= manySources && r.FilterHasSubquery:
			r.decision.FilterOnScan = true
		}
	}
}

// needsAllRowsOf reports whether the level sums up all the rows that r gives behind a barrier. The barrier then hides
// nothing of use from the planner, and its filter may be a join that starts from the tenant's few parent rows. That is
// faster than a test of every row.
func (l *level) needsAllRowsOf(r reference) bool {
	isOwn := slices.ContainsFunc(l.references, func(own reference) bool { return own.decision == r.decision })
	hasSubquery := slices.ContainsFunc(l.references, func(own reference) bool { return own.inner != nil })
	joinsColumns := func(e dialect.Expr) bool {
		return e.Op == dialect.Compare && all(e.Args, func(arg dialect.Expr) bool { return arg.Op == dialect.Column })
	}
	conditions := slices.Clone(l.Where)
	for _, on := range l.On {
		conditions = append(conditions, on.Conjuncts()...)
	}
	narrowing := len(slices.DeleteFunc(conditions, joinsColumns))
	return isOwn && !hasSubquery && (l.Grouped || anyExpr(l.Outputs, isAggregate)) && narrowing == len(r.decision.Predicates)
}
