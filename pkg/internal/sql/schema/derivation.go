package schema

// Derivation is what is known of how a table that is not stored, such as a
// view, gets its rows. The zero value assumes the worst.
type Derivation struct {
	// KeepsAllRows is set when it leaves out no row of its sources.
	KeepsAllRows bool
	// SingleScan is set when it has no join, subquery, aggregate or window for a filter to wait for.
	SingleScan bool
}
