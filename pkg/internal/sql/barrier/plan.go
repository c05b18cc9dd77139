package barrier

import (
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// planner makes the decisions for one statement.
type planner struct {
	optimizer *dialect.Optimizer
	tables    []dialect.TableRef
	datasets  func(name string) *Dataset
	levels    map[*dialect.Select]*level
	// uses holds the decisions for each dataset reference. One in a CTE has a decision for each use of the CTE.
	uses  map[dialect.Span][]*Decision
	steps int
	// comparesAnyTypes is set for an engine whose columns hold any value. A placeholder has no type there.
	comparesAnyTypes bool
}

func newPlanner(d dialect.Dialect, optimizer *dialect.Optimizer, tables []dialect.TableRef, datasets func(name string) *Dataset) *planner {
	return &planner{
		optimizer: optimizer, tables: tables, datasets: datasets, comparesAnyTypes: d.Traits().Typing != nil,
		levels: map[*dialect.Select]*level{}, uses: map[dialect.Span][]*Decision{},
	}
}

// maxSteps bounds the work on nested subqueries, each of which checks all those
// inside it again. Past it, what is not yet decided keeps its barrier.
const maxSteps = 200_000

// guarantees is what is known of the query around a level. The zero value guarantees nothing.
type guarantees struct {
	// noOuterPredicates is set when the planner cannot push a predicate from outside into the level.
	// It is false for the subquery in:
	//
	//	SELECT 1 FROM (SELECT n FROM t) d WHERE 1 / n > 0
	noOuterPredicates bool
	// outputsCannotFail is set when no output that the planner might compute in the level can fail.
	// It is false for both levels of:
	//
	//	SELECT 1 / n FROM (SELECT n FROM t) d
	outputsCannotFail bool
}

// visit decides for the datasets of one level, and then for the levels inside it.
func (p *planner) visit(l *level, known guarantees) {
	p.pushDownPredicates(l)

	known.outputsCannotFail = known.outputsCannotFail && all(l.Outputs, l.outputCannotFail)
	known.noOuterPredicates = known.noOuterPredicates && !p.mayDecorrelate(l.Outputs) && !p.mayDecorrelate(l.Having)

	proof := proof{planner: p}
	predicatesCannotFail := known.noOuterPredicates && proof.predicatesCannotFail(l)
	if predicatesCannotFail {
		proof.omitBarriers(l, known)
	}

	p.visitInnerQueries(l, known)

	// An engine that turns a subquery into a join can push this level's predicates into it:
	//
	//	SELECT 1 FROM t a WHERE 1 / a.n > (SELECT count(*) FROM t b WHERE b.n = a.n)
	isolated := predicatesCannotFail || p.optimizer.NeverDecorrelates
	for _, predicates := range [][]dialect.Expr{l.Where, l.Having, l.On} {
		p.visitSubqueries(predicates, l, isolation{scalar: isolated})
	}
	p.visitSubqueries(l.Outputs, l, isolation{scalar: isolated, exists: isolated && known.noOuterPredicates})
	p.chooseForms(l)
}

// mayDecorrelate reports whether exprs may hold a subquery that the engine turns into a join.
// The subquery's predicates on the level's columns then reach the level's tables:
//
//	SELECT (SELECT 1 WHERE 1 / a.n > 0) FROM t a
func (p *planner) mayDecorrelate(exprs []dialect.Expr) bool {
	return !p.optimizer.NeverDecorrelates && anyExpr(exprs, mayHoldSubquery)
}

func mayHoldSubquery(e dialect.Expr) bool { return e.Query != nil || e.Op == dialect.Unknown }

// visitInnerQueries visits the subqueries in a level's FROM, its CTEs and its branches. Predicates can be pushed
// into all of them, except a CTE that ends in a barrier, and the only FROM item of a level that has no predicates:
//
//	SELECT sum(n) FROM (SELECT n FROM t WHERE id = 5) d
func (p *planner) visitInnerQueries(l *level, known guarantees) {
	addsNoPredicates := !l.Incomplete && len(l.Sources) == 1 && len(l.Where)+len(l.Having)+len(l.On) == 0
	for _, r := range l.references {
		switch {
		case r.inner == nil:
		case addsNoPredicates:
			p.visit(r.inner, known)
		default:
			p.visit(r.inner, guarantees{})
		}
	}
	for _, inner := range l.CTEsAndBranches {
		if inner.EndsInBarrier && l.outer == nil && !l.Incomplete {
			// A barrier keeps the rest of the query out of a CTE, just as it does of a view.
			p.visit(p.newLevel(inner, nil), guarantees{noOuterPredicates: true, outputsCannotFail: true})
		} else {
			p.visit(p.newLevel(inner, unknownLevel), guarantees{})
		}
	}
}

// isolation says which kinds of subquery in a clause get no predicate that may fail from outside.
// An IN never counts, nor does an EXISTS outside the outputs, because planners turn those into joins.
type isolation struct{ scalar, exists bool }

// visitSubqueries visits the subqueries in expressions of the level l.
func (p *planner) visitSubqueries(exprs []dialect.Expr, l *level, isolated isolation) {
	for _, e := range exprs {
		p.visitSubqueries(e.Args, l, isolated)
		if e.Query != nil {
			noOuterPredicates := e.Op == dialect.ScalarSubquery && isolated.scalar || e.Op == dialect.Exists && isolated.exists
			p.visit(p.newLevel(e.Query, l), guarantees{noOuterPredicates: noOuterPredicates, outputsCannotFail: true})
		}
	}
}
