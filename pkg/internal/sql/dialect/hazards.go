package dialect

import "warehouse-mcp/pkg/internal/sql/schema"

// HazardFinder stands in for the barrier on an engine that has none. Whatever its
// planner may evaluate on a hidden row must instead be unable to fail.
type HazardFinder interface {
	// Hazards lists the expressions of a statement that can fail and may meet a
	// hidden row. The statement has passed the guard.
	Hazards(statement Statement, datasets func(name string) HazardInput) []Hazard
	// Derive describes the result of an operator's query, such as a view's.
	// tables gives nil for a table of which nothing is known; its columns are taken for stored ones.
	Derive(sql string, tables func(path []string) *schema.Table) Derived
}

// Hiding says when the engine drops the rows that a caller may not see.
type Hiding uint8

// The kinds of hiding. The zero value assumes the worst.
const (
	// HidesAfterJoin is for a filter that may become a join, or follow one. The
	// select list may then meet hidden rows, as well as the predicates.
	HidesAfterJoin Hiding = iota
	// HidesInScan is for a filter that is applied as the table is scanned. Only predicates may run before it.
	HidesInScan
	// HidesNothing is for a dataset whose rows are all visible.
	HidesNothing
)

// HazardInput is a dataset as a statement reads it.
type HazardInput struct {
	Columns []schema.Column
	Hiding  Hiding
}

// Hazard is an expression that can fail, and so reveal a hidden row.
type Hazard struct {
	// SQL is the caller's own text, and Instead says what to write.
	SQL, Instead string
	// Reads holds the columns that it is computed from.
	Reads []ColumnRef
}

// ColumnRef names a dataset's column, as ColumnKey gives it.
type ColumnRef struct{ Dataset, Column string }

// Derived is what is known of a query's result. The zero value is safe.
type Derived struct {
	schema.Derivation
	// CannotFail says for each column whose name is known, by ColumnKey, whether computing it
	// is safe. OthersCannotFail says so for the rest.
	CannotFail       map[string]bool
	OthersCannotFail bool
}

// CanFail reports whether computing a column, named as ColumnKey gives it, may raise an error.
func (d Derived) CanFail(column string) bool {
	cannot, named := d.CannotFail[column]
	return !cannot && (named || !d.OthersCannotFail)
}
