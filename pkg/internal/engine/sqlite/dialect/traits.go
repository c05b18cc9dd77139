package dialect

import (
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Traits implements dialect.Dialect.
func (Dialect) Traits() dialect.Traits { return traits }

var traits = dialect.Traits{Optimizer: &optimizer, Bytewise: bytewise, FoldsTableNames: true, Typing: Dialect{}}

var optimizer = dialect.Optimizer{
	Definitions: &definitions,
	// The engine compares any two values, but a sum of integers can overflow.
	ComparesSafely:    func(schema.Type) bool { return true },
	NeverDecorrelates: true,
	// Every plan is a nest of loops. A condition is tested in its table's loop, and outputs are computed in the innermost.
	FiltersOnScan: true,
	// IS TRUE would read a column of that name.
	TestOnScan:           func(condition string) string { return "(" + condition + ") IS 1" },
	ListsSubqueriesFirst: true,
	OutputsAfterJoins:    true,
}

// bytewise implements dialect.Traits.Bytewise.
func bytewise(expr string) string { return "(" + expr + " COLLATE BINARY)" }
