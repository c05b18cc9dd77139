package dialect

import (
	"fmt"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Traits implements dialect.Dialect.
func (Dialect) Traits() dialect.Traits { return traits }

var traits = dialect.Traits{
	Optimizer: &optimizer, Bytewise: bytewise, StrictForm: strictForm, InsteadOf: insteadOf,

	BytesAsText: bytesAsText, KeepStoredCollation: keepStoredCollation,
	TypedPlaceholders: true, LacksNullsLast: true, LacksComputedInstants: true, DescribeReadsRows: true, WindowsLoseRows: true,
}

// optimizer leaves NeverDecorrelates and FiltersOnScan unset. The servers read a row that a unique key names while they
// plan, and MariaDB then evaluates a subquery on it even if the filter drops it:
//
//	SELECT (SELECT 1 FROM t b WHERE exp(a.n) > 0 LIMIT 1) FROM t a WHERE a.id = 5
var optimizer = dialect.Optimizer{
	// A view may be materialised, by its ALGORITHM or a server's optimizer_switch, so nothing is promised of when it computes.
	Definitions:         &dialect.Definitions{Parse: Dialect{}.Parse, KindOf: kindOf},
	ComparesSafely:      func(t schema.Type) bool { return t.Kind != schema.Other },
	IsShortNumber:       isShortNumber,
	BooleansAreNumbers:  true,
	EmptyGroupsShowPlan: true,
	DropsNestedJoins:    true,
	// This keeps only MariaDB from making a join, and only MariaDB needs that.
	TestOnScan: func(condition string) string { return "(" + condition + ") IS TRUE" },
}

func kindOf(function string) dialect.FunctionKind {
	return dialect.KindOfFunction(Dialect{}.AllowsFunction(function), aggregates[function], volatile[function])
}

func isShortNumber(t schema.Type) bool {
	var digits, scale int
	_, err := fmt.Sscanf(t.Name, "decimal(%d,%d)", &digits, &scale)
	return t.Kind == schema.Integer || err == nil && digits-scale <= 20 && scale <= 4
}

// bytewise implements dialect.Traits.Bytewise. Even utf8mb4_bin ignores spaces at the end.
func bytewise(expr string) string { return "CAST(CONVERT(" + expr + " USING utf8mb4) AS BINARY)" }

// strictForm implements dialect.Traits.StrictForm. A boolean is an integer, and any but 0 is true. The year 2003 equals 3.
func strictForm(t schema.Type) func(expr string) string {
	switch {
	case t.Kind == schema.Text:
		return bytewise
	case t.Kind == schema.Bool:
		return func(expr string) string { return "(" + expr + " <> 0)" }
	case t.Name == "year":
		return func(expr string) string { return "(" + expr + " + 0)" }
	case t.Kind == schema.Time, t.Kind == schema.Timestamp, t.Kind == schema.Instant: // a look-up in an index rounds the fraction away
		return func(expr string) string { return "COALESCE(" + expr + ")" }
	default:
		return nil
	}
}
