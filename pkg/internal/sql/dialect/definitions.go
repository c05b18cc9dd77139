package dialect

// Definitions lets package barrier read the query behind a view or a dataset, and says what the planner does with it.
type Definitions struct {
	// Parse is Parser.Parse for a statement that is only outlined, and never assembled. It also
	// knows the forms in which the engine prints a view, and reports each of Scans as a table.
	Parse func(sql string, tables Datasets) (Statement, error)
	// Scans is optional. It gives the schema.ScanPath of each FROM item that reads data files.
	Scans func(sql string) [][]string
	// KindOf takes a function's name as Facts reports it.
	KindOf func(function string) FunctionKind

	// MergesScans is set when a plain SELECT from one table becomes part of the query that reads it, so that its
	// select list is computed after that query's inner joins. MergesJoins says the same of one from several tables.
	MergesScans, MergesJoins bool
	// PushesIntoGroups is set when a predicate on uncollated grouping keys always runs before the grouping.
	PushesIntoGroups bool
	// PushesConversions is set when a predicate is pushed below a select list even if it converts a column, as n < 1.5 does.
	PushesConversions bool
	// InlinesCTEs is set when a CTE that is read once is planned as a subquery is, without the columns that nothing reads.
	InlinesCTEs bool
}

// FunctionKind says what a call does to the rows of its SELECT.
type FunctionKind uint8

// The kinds of function.
const (
	// OtherFunction may return a set, or be volatile, which changes what the planner moves. So may any that is not built in.
	OtherFunction FunctionKind = iota
	// ScalarFunction gives one value for each row, as a window function does too.
	ScalarFunction
	AggregateFunction
)

// KindOfFunction is Definitions.KindOf for a function of which the dialect knows these three things.
func KindOfFunction(builtIn, aggregate, setOrVolatile bool) FunctionKind {
	switch {
	case !builtIn || setOrVolatile:
		return OtherFunction
	case aggregate:
		return AggregateFunction
	}
	return ScalarFunction
}
