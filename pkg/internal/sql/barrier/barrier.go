// Package barrier decides, for each reference to a dataset, whether its view needs an optimizer barrier.
//
// # Why there is a barrier
//
// A query planner may evaluate the caller's predicates before the role's row filter. In
//
//	SELECT 1 FROM t WHERE CAST(title AS int) > 5
//
// the cast could then fail on a hidden row, and the error would reveal that row. A barrier, such as OFFSET 0
// at the end of the view, stops predicate pushdown and so prevents this. It also keeps the query from using
// the table's indexes, so [Plan] avoids its cost in two ways.
//
// # When it is left out
//
// The barrier is left out when nothing that the planner can move ahead of the row filter is able to fail, as in
//
//	SELECT 1 / n FROM t WHERE id = 5
//
// Each SELECT of a query is a level, and each use of a plain CTE counts as a subquery in FROM (ctes.go). The datasets
// of a level, and of the subqueries in its FROM and its predicates, lose their barriers when all of these hold:
//
//  1. Its FROM items are datasets over plain tables or over views that are as good (views.go), or subqueries
//     that meet 1 and 2 (predicatesCannotFail, in proof.go).
//  2. None of its predicates can fail (the same function). They only compare stored, unmasked columns with each other
//     or with literals of their type; a subquery may pass such a column on (derived.go). A subquery among them must
//     meet 1 and 2 too, and have no output that can fail.
//     A comparison of an aggregate in the outermost HAVING may be anything, since it runs after the filter.
//  3. No predicate from outside can be pushed into the level (noOuterPredicates, in plan.go). That is true of the
//     outermost query, of a scalar subquery, and of the only FROM item of such a level that has no predicates itself.
//     It is also true of a CTE of the outermost query that ends in a barrier of its own.
//     An engine that turns subqueries into joins is held to more: the level around a scalar subquery must meet
//     1 to 3 too, and no subquery or unknown expression may stand among a level's outputs or in its HAVING.
//  4. Every output that can fail is computed after the dataset's hidden rows are dropped (outputs.go). A row filter with
//     a subquery may be a join, which the planner can run late. It is then written as a test on the scan, or keeps its barrier.
//
// In every other case, and wherever the dialect's outline of the query is incomplete, the barrier stays.
//
// # When it stays
//
// Predicates that cannot fail and compare a column with literals are copied inside the barrier, which restores
// the use of indexes (pushdown.go). Here id = 5 is copied, and the cast stays outside:
//
//	SELECT 1 FROM t WHERE id = 5 AND CAST(title AS int) > 5
//
// # Engines without one
//
// Where an engine has no barrier, an expression that could fail on a hidden row is refused instead (hazards.go).
//
// testdata/cases.txt has an example of each rule.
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
	// IsPlainTable is set when the source is a plain table, or a view or query whose own expressions cannot fail on a hidden row.
	IsPlainTable bool
	// FilterHasSubquery is set when the row filter has a subquery, such as wiki IN (SELECT wiki FROM grants).
	// The planner may then apply it as a join, after other work, and not while it scans the table.
	FilterHasSubquery bool
	// CanFilterOnScan is set when such a filter can be written as a test of each row that an index answers.
	CanFilterOnScan bool
	// KeyColumns goes with it. It holds the StoredSQL of the columns in which a value stands for few rows.
	KeyColumns []string
	// SourceDropsLate is set when a view or query drops rows in a join, subquery or grouping of its own, which no form of the filter mends.
	SourceDropsLate bool
	// HasComputedColumn is set when a visible column is computed, and so may fail.
	HasComputedColumn bool
	// HasWindowColumn is set when a column's value may depend on other rows, as rank() OVER (…) does.
	HasWindowColumn bool
	// HazardInput describes the dataset for an engine that has no barrier.
	HazardInput dialect.HazardInput
}

// Column is a visible column.
type Column struct {
	schema.Column
	// StoredSQL is the SQL of the stored column. It is empty if callers see anything else, such as a pseudonym.
	StoredSQL string
	// Computed is set when the value comes from an expression, which may fail.
	Computed bool

	// result describes a subquery's column that is not a stored one, if it cannot fail.
	result *value
	// origin is the dataset whose column a subquery passes on, if a predicate may be copied there.
	origin *reference
}

// Decision is for one reference to a dataset. The zero value keeps the barrier, which is always safe.
type Decision struct {
	// OmitBarrier leaves the barrier out.
	OmitBarrier bool
	// FilterOnScan is set when the row filter's subqueries must then be written as tests on the scan, and not as joins.
	FilterOnScan bool
	// Predicates holds the predicates to copy inside the barrier, as SQL over stored columns.
	// They cannot fail, and drop only rows that the query itself would drop.
	Predicates []string

	// isLookup is set when the query gives values for one of the dataset's KeyColumns.
	isLookup bool
	// mustNotJoin is set where the planner could lose a row filter that it has made a join of.
	mustNotJoin bool
}

// Plan decides for the references of a statement that passed the guard, by their spans.
// A reference that is missing from the result keeps its barrier.
func Plan(d dialect.Dialect, statement dialect.Statement, datasets func(name string) *Dataset) map[dialect.Span]Decision {
	optimizer, outline := d.Traits().Optimizer, statement.Outline()
	if optimizer == nil || outline == nil || optimizer.EmptyGroupsShowPlan && mayHaveSubqueryInEmptyGroup(outline) {
		return nil
	}
	p := newPlanner(d, optimizer, statement.Facts().Tables, datasets)
	p.visit(p.newLevel(inlineCTEs(outline, p.tables), nil), guarantees{noOuterPredicates: true, outputsCannotFail: true})
	decisions := map[dialect.Span]Decision{}
	for span, uses := range p.uses {
		if decision := agreed(uses); decision.OmitBarrier || len(decision.Predicates) > 0 {
			decisions[span] = decision
		}
	}
	return decisions
}

// agreed is the decision that suits every use of one reference.
func agreed(uses []*Decision) Decision {
	if all(uses, func(use *Decision) bool { return use.OmitBarrier }) {
		return Decision{OmitBarrier: true, FilterOnScan: slices.ContainsFunc(uses, func(use *Decision) bool { return use.FilterOnScan })}
	}
	shared := uses[0].Predicates
	for _, use := range uses[1:] {
		own := slices.Sorted(slices.Values(use.Predicates))
		shared = slices.DeleteFunc(shared, func(sql string) bool {
			_, found := slices.BinarySearch(own, sql)
			return !found
		})
	}
	return Decision{Predicates: shared}
}
