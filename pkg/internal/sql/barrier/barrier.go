// Package barrier owns the decision where a dataset needs no barrier, and which
// of the caller's tests may be repeated inside one. A barrier keeps the caller's
// expressions, whose errors would tell of them, away from hidden rows. It also
// hides the indexes.
//
// A planner mixes a row filter with the tests of the query level that reads the
// dataset, and with those of the EXISTS and IN subqueries among them. If none of
// these can fail, the barrier is left out. Tests reach a level from outside
// too, so this holds only for a level that is closed: the outermost one, a
// scalar subquery, or the lone source of a closed level that has no tests.
//
// On an engine that has no barrier, such an expression is refused instead.
package barrier

import (
	"slices"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Dataset is what the decision needs to know of a role's view.
type Dataset struct {
	// Columns holds the visible columns, by dialect.Parser.ColumnKey.
	Columns map[string]Column
	// Stored is set when the source is a plain table.
	Stored bool
	// JoinsToFilter is set when the row filter has a subquery. The planner may
	// then apply it after other work, and not as it reads the table.
	JoinsToFilter bool
	// Computes is set when a visible column is computed, and so may fail.
	Computes bool
	// Windows is set when a column's value may depend on the other rows.
	Windows bool
	// Input is for an engine that has no barrier.
	Input dialect.Input
}

// Column is a visible column.
type Column struct {
	schema.Column
	// Raw is the SQL of the stored value, if that is just what callers see.
	Raw      string
	Computed bool
}

// Decision is for one reference to a dataset. The zero value is always safe.
type Decision struct {
	Omit bool
	// Tests holds conditions on raw columns that every row which matters to the
	// query meets, and that cannot fail.
	Tests []string
}

// planner decides for one statement.
type planner struct {
	engine    *dialect.Optimizer
	tables    []dialect.TableRef
	datasets  func(name string) *Dataset
	decisions map[dialect.Span]Decision
	steps     int
}

// maxSteps bounds the work on nested subqueries, each of which proves all those
// inside it again. Past it, what is not yet decided keeps its barrier.
const maxSteps = 200_000

// Plan decides for the references of a statement that passed the guard, by their spans.
func Plan(d dialect.Dialect, statement dialect.Statement, datasets func(name string) *Dataset) map[dialect.Span]Decision {
	engine, outline := d.Traits().Optimizer, statement.Outline()
	if engine == nil || outline == nil {
		return nil
	}
	p := planner{engine: engine, tables: statement.Facts().Tables, datasets: datasets, decisions: map[dialect.Span]Decision{}}
	p.visit(outline, nil, exposure{closed: true, calm: true})
	return p.decisions
}

// exposure says what surrounds a level.
type exposure struct {
	// closed is set when no test from outside can be moved into the level.
	closed bool
	// calm is set when no output from outside can fail if it is moved there.
	calm bool
}

func (p *planner) visit(s *dialect.Select, outer *level, around exposure) {
	l := p.enter(s, outer)
	p.copyTests(l)
	around.calm = around.calm && !slices.ContainsFunc(s.Outputs, func(e dialect.Expr) bool { return !l.calm(e) })
	around.closed = around.closed && !p.mayCarryTestsOut(s.Outputs) && !p.mayCarryTestsOut(s.Having)
	safe := around.closed && p.omitBarriers(l, around.calm)
	l.carriesTests = !safe && !p.engine.SubqueriesStayApart
	lone := !s.Odd && len(s.Sources) == 1 && len(s.Where)+len(s.Having)+len(s.On) == 0
	for _, source := range s.Sources {
		switch {
		case source.Query == nil:
		case lone:
			p.visit(source.Query, outer, around)
		default:
			p.visit(source.Query, unknownLevel, exposure{})
		}
	}
	for _, inner := range s.Inner {
		p.visit(inner, unknownLevel, exposure{})
	}
	for _, tests := range [][]dialect.Expr{s.Where, s.Having, s.On} {
		p.visitSubqueries(tests, l, false)
	}
	p.visitSubqueries(s.Outputs, l, around.closed)
}

// mayCarryTestsOut reports whether exprs may hold a subquery that becomes a join.
// Its tests of the level's columns then reach the level's tables.
func (p *planner) mayCarryTestsOut(exprs []dialect.Expr) bool {
	return !p.engine.SubqueriesStayApart && slices.ContainsFunc(exprs, func(e dialect.Expr) bool {
		return e.Query != nil || e.Op == dialect.Unknown || p.mayCarryTestsOut(e.Args)
	})
}

// visitSubqueries takes an EXISTS for closed if it is the output of a closed
// level, since it becomes a join only as a test.
func (p *planner) visitSubqueries(exprs []dialect.Expr, l *level, closedOutputs bool) {
	for _, e := range exprs {
		p.visitSubqueries(e.Args, l, closedOutputs)
		if e.Query != nil {
			p.visit(e.Query, l, exposure{closed: !l.carriesTests && (e.Op == dialect.Scalar || e.Op == dialect.Exists && closedOutputs), calm: true})
		}
	}
}

// omitBarriers reports whether the level's tests cannot fail.
func (p *planner) omitBarriers(l *level, calm bool) bool {
	proof := proof{planner: p}
	if !proof.tests(l) {
		return false
	}
	if calm || !slices.ContainsFunc(proof.sources, func(s source) bool { return s.JoinsToFilter }) {
		for _, s := range proof.sources {
			p.decisions[s.span] = Decision{Omit: true}
		}
	}
	return true
}
