package schema

// Derivation is what is known of how a table that is not stored, such as a
// view, gets its rows. The zero value assumes the worst.
type Derivation struct {
	// KeepsAllRows is set when it leaves out no row of its sources.
	KeepsAllRows bool
	// SingleScan is set when it has no join, subquery, aggregate or window for a filter to wait for.
	SingleScan bool
	// AdmitsPredicates is set when none of its own expressions can fail on a row that it leaves out. A predicate
	// that cannot fail may then be pushed into it, and its columns that are not Virtual are as safe as stored ones.
	AdmitsPredicates bool
	// Computes says when it computes what can fail.
	Computes Stage
	// Obstacle tells the operator why it does not admit predicates, if that is known. It follows "since".
	Obstacle string
}

// Stage says which of an outer query's conditions run before a view's expressions that can fail. Each stage implies those before it.
type Stage uint8

// The stages.
const (
	// ComputesFirst promises nothing: SELECT DISTINCT id, 1 / n FROM t
	ComputesFirst Stage = iota
	// ComputesAfterPredicates is for predicates without a subquery, on columns that cannot
	// fail. A column that nothing reads is not computed: SELECT id, 1 / n FROM t ORDER BY id
	ComputesAfterPredicates
	// ComputesAfterJoins is for inner joins and subqueries too: SELECT id, 1 / n FROM t
	ComputesAfterJoins
	// NothingFails has no such expression: SELECT id, n FROM t
	NothingFails
)

// Implies reports whether d promises all that other does.
func (d Derivation) Implies(other Derivation) bool {
	return (d.KeepsAllRows || !other.KeepsAllRows) && (d.SingleScan || !other.SingleScan) &&
		(d.AdmitsPredicates || !other.AdmitsPredicates) && d.Computes >= other.Computes
}
