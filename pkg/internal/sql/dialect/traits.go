package dialect

import "warehouse-mcp/pkg/internal/sql/schema"

// Traits holds the ways in which an engine departs from plain, statically typed
// SQL. Every field is optional, and its zero value is safe.
type Traits struct {
	// Optimizer lets package barrier leave a barrier out. Without it, every barrier stays.
	Optimizer *Optimizer
	// HazardFinder is for an engine that has no barrier. An engine with neither serves no hidden rows.
	HazardFinder HazardFinder
	// Typing is for an engine whose columns may hold values of any type.
	Typing Typing
	// Bytewise makes the text expr compare by its bytes, whatever its collation.
	// With it, a distinct count of pseudonyms need not hash every row.
	Bytewise func(expr string) string
	// StrictForm is for an engine whose = is loose about ordinary values, as in 'a' = 'A '. A condition then grants
	// access only where its equalities also hold of that form. It gives nil for a type that needs none.
	StrictForm func(t schema.Type) func(expr string) string
	// WithoutStatistics is for an engine whose plans, and so whose errors, follow a column's least and greatest
	// value through an expression. It gives the column's values in a form of which the planner knows nothing.
	WithoutStatistics func(column string) string
	// AtUTC is for an engine whose sessions are not in UTC. It turns an instant into
	// the timestamp that it is in UTC, and a date or timestamp into an instant.
	AtUTC func(expr string, t schema.Type) string
	// ComparedAs gives nil for a type whose values can be grouped, sorted and filtered as they are.
	ComparedAs func(t schema.Type) *Conversion
	// InsteadOf says, by name, what to write for the functions and types that callers bring from other engines.
	InsteadOf map[string]string
	// FoldsTableNames is set when the names of schemas and tables are compared as sqltext.Fold gives them, quoted or not.
	FoldsTableNames bool
	// NarrowDecimals is set when a decimal of the greatest precision makes the engine round another that
	// it meets, as in coalesce(a, b). A constant must then have no more digits than it needs.
	NarrowDecimals bool
	// TypedPlaceholders is set when a placeholder has the type of its value's literal wherever it stands, and so needs no cast.
	TypedPlaceholders bool
	// DescribeReadsRows is set when the engine may run parts of a query in order to describe it. It is then given empty views.
	DescribeReadsRows bool
	// WindowsLoseRows is set when a SELECT that groups and has a window may give no rows if a subquery's test is merged into it.
	WindowsLoseRows bool
	// LacksNullsLast is set when ORDER BY has no such words, and puts NULL below every value.
	LacksNullsLast bool
	// LacksComputedInstants is set when only a column can be an instant. Templates then give the timestamp that it is in UTC.
	LacksComputedInstants bool
	// BytesAsText is for an engine whose Bytewise gives bytes. It turns them back into text.
	BytesAsText func(expr string) string
	// KeepStoredCollation is Templates.KeepCollation where raw is a table's own column, for an engine that can then do better.
	KeepStoredCollation func(masked, raw string, t schema.Type) string
}

// Conversion makes the values of a type such as JSON fit for a metric query's dimensions and filters.
type Conversion struct {
	// SQL converts expr to a value that can be grouped and sorted. NULL stays NULL.
	SQL func(expr string) string
	// CheckValue says why a filter's value is none of the type. It is nil where the converted values
	// do not compare by their meaning, so that a filter could miss one that is only spelled otherwise.
	CheckValue func(text string) error
}

// ConversionOf is Traits.ComparedAs for any dialect.
func ConversionOf(d Dialect, t schema.Type) *Conversion {
	if comparedAs := d.Traits().ComparedAs; comparedAs != nil {
		return comparedAs(t)
	}
	return nil
}

// Optimizer describes an engine's planner and comparisons.
type Optimizer struct {
	// Definitions is optional. Without it, views and queries keep their barriers.
	Definitions *Definitions
	// ComparesSafely reports whether the engine cannot fail in comparing a value of
	// type t with another such value of its kind. Integers and decimals count as one kind.
	ComparesSafely func(t schema.Type) bool
	// BooleansAreNumbers is set when a boolean column compares with a number as safely as an integer does: active = 1
	BooleansAreNumbers bool
	// UnboundedDecimals is set when sums and averages of such exact numbers, and
	// their products with a decimal literal, cannot overflow.
	UnboundedDecimals bool
	// IsShortNumber is for an engine that sums in 38 digits instead. It reports whether t is exact,
	// with at most 20 digits before the point and 4 after it.
	IsShortNumber func(t schema.Type) bool
	// NeverDecorrelates is set when the planner leaves a correlated scalar subquery as
	// it is. Otherwise it may become a join, across which predicates move either way.
	NeverDecorrelates bool
	// FiltersOnScan is set when a condition that reads one table, and has no subquery that becomes a join, is
	// tested as that table is scanned, wherever its view stands. No other part of the plan then meets a row that it drops.
	FiltersOnScan bool
	// TestOnScan is true where a condition with a subquery is, and keeps the planner from making a join of that.
	// FiltersOnScan, DropsNestedJoins and the next two need it.
	TestOnScan func(condition string) string
	// ListsSubqueriesFirst is set when x IN (SELECT …) reads all of the subquery, however few rows are tested.
	ListsSubqueriesFirst bool
	// MisjudgesSubqueries is set when the planner's estimate of the rows that pass x IN (SELECT …) is only a guess.
	MisjudgesSubqueries bool
	// OutputsAfterJoins is set when a SELECT's list, its aggregates and its keys to group and sort by are computed only
	// for rows that have passed all its joins and filters.
	OutputsAfterJoins bool
	// EmptyGroupsShowPlan is set when a subquery beside an aggregate over no rows has a value that depends on how the planner
	// found that there are none. A key that is copied inside a barrier would then tell a hidden row from a missing one.
	EmptyGroupsShowPlan bool
	// DropsNestedJoins is set when the planner can lose the condition of a view's IN or EXISTS, if it merges that view into another
	// such subquery: x IN (SELECT x FROM (SELECT * FROM t WHERE ref IN (SELECT id FROM u)) v). The view then hides no row.
	DropsNestedJoins bool
	// RefusesUngroupedColumns is set when a SELECT that aggregates can give a plain column only if it has one value in each group.
	RefusesUngroupedColumns bool
}

// AlignZone writes expr, of type t, to be compared with a value of type other. A
// date or timestamp that is compared with an instant is in UTC, whatever the session's zone.
func AlignZone(d Dialect, expr string, t, other schema.Type) string {
	atUTC := d.Traits().AtUTC
	if atUTC == nil || !t.Kind.IsCalendar() || !other.Kind.IsCalendar() || (t.Kind == schema.Instant) == (other.Kind == schema.Instant) {
		return expr
	}
	return atUTC(expr, t)
}
