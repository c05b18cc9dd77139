package dialect

import (
	"regexp"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Traits implements dialect.Dialect.
func (Dialect) Traits() dialect.Traits { return traits }

var traits = dialect.Traits{
	Optimizer: &optimizer, Bytewise: bytewise, WithoutStatistics: withoutStatistics, FoldsTableNames: true, NarrowDecimals: true,
}

// safelyComparedType matches the plain types. Any two of its numbers fit a decimal of 38 digits. Wider ones may not.
var safelyComparedType = regexp.MustCompile(`^(U?(TINYINT|SMALLINT|INTEGER|BIGINT)|DECIMAL\((\d|1[0-8]),\d+\)|FLOAT|DOUBLE|` +
	`BOOLEAN|VARCHAR|DATE|TIMESTAMP( WITH TIME ZONE)?|UUID)$`)

var shortNumberType = regexp.MustCompile(`^(U?(TINYINT|SMALLINT|INTEGER|BIGINT)|DECIMAL\((\d|1[0-8]),[0-4]\))$`)

var optimizer = dialect.Optimizer{
	Definitions:         &definitionTraits,
	ComparesSafely:      func(t schema.Type) bool { return safelyComparedType.MatchString(t.Name) },
	IsShortNumber:       func(t schema.Type) bool { return shortNumberType.MatchString(t.Name) },
	TestOnScan:          func(condition string) string { return "(" + condition + ") IS TRUE" },
	MisjudgesSubqueries: true,
	// The optimizers that compute outputs early are off wherever rows are hidden.
	OutputsAfterJoins:       true,
	RefusesUngroupedColumns: true,
}

// bytewise implements dialect.Traits.Bytewise.
func bytewise(expr string) string { return "(" + expr + ` COLLATE "binary")` }

// withoutStatistics implements dialect.Traits.WithoutStatistics.
func withoutStatistics(column string) string { return "TRY(" + column + ")" }
