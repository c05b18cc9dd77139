package barrier

import (
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// omitBarriers decides for the datasets that the proof covers, given that no predicate in the level l, or in any
// subquery of its FROM or its predicates, can fail. What may still fail is an output: one of l, or of a subquery in FROM.
func (p *proof) omitBarriers(l *level, known guarantees) {
	// A subquery's output is computed amid the joins. It need not read a hidden row to reveal one, since whether it is
	// computed at all may depend on a row of another table having got that far:
	//
	//	SELECT x FROM t a JOIN (SELECT id, 1 / n AS x FROM t) d ON d.id = a.n WHERE a.id = 5
	//
	// No hidden row gets that far if it is dropped as its table is scanned.
	if p.innerOutputMayFail && !p.optimizer.FiltersOnScan {
		return
	}
	// A filter with a subquery may be a join, and so come last. That is harmless if all that may fail comes later still.
	outputsComeLast := p.optimizer.OutputsAfterJoins && !l.mayReadComputedColumn()
	mayFilterLate := !p.innerOutputMayFail && (known.outputsCannotFail || outputsComeLast)
	for _, r := range p.covered {
		switch {
		case !r.FilterHasSubquery && !r.SourceDropsLate || mayFilterLate:
			r.decision.OmitBarrier, r.decision.FilterOnScan = true, r.decision.mustNotJoin
		case r.SourceDropsLate:
		case r.CanFilterOnScan && p.optimizer.FiltersOnScan && !r.decision.OmitBarrier && !l.needsAllRowsOf(r):
			r.decision.OmitBarrier, r.decision.FilterOnScan = true, true
		}
	}
}

// mayReadComputedColumn reports whether an output may read a column that its view computes, beneath the level's joins.
func (l *level) mayReadComputedColumn() bool {
	return !l.hasNoComputedColumn() && anyExpr(l.Outputs, func(e dialect.Expr) bool {
		return mayHoldSubquery(e) || (e.Op == dialect.Column || e.Op == dialect.Star) && !l.outputCannotFail(e)
	})
}

// outputCannotFail reports whether an output is safe to compute for hidden rows. That matters
// under a filter that becomes a join, since a planner may sort or group a table's rows before it joins them.
func (l *level) outputCannotFail(e dialect.Expr) bool {
	switch e.Op {
	case dialect.Literal:
		return true
	case dialect.Star:
		return l.hasNoComputedColumn()
	case dialect.Column:
		matches, certain := l.lookUp(e)
		if !certain || len(matches) == 0 {
			// The name may stand for a whole row: SELECT j FROM t j
			return l.hasNoComputedColumn()
		}
		return all(matches, func(m match) bool { return !m.Computed })
	case dialect.Count, dialect.MinOrMax, dialect.SumOrAvg:
		// sum(n) is safe, and sum(1 / n) is not.
		return all(e.Args, func(arg dialect.Expr) bool { return arg.Op == dialect.Column && l.outputCannotFail(arg) })
	case dialect.Call, dialect.TextFunction, dialect.Product:
		// With no column as a direct operand, it is computed after the grouping: round(avg(n), 2)
		return all(e.Args, func(arg dialect.Expr) bool {
			return arg.Op != dialect.Column && arg.Op != dialect.Star && l.outputCannotFail(arg)
		})
	default:
		return false
	}
}

func (l *level) hasNoComputedColumn() bool {
	return all(l.references, func(r reference) bool { return !r.HasComputedColumn })
}
