package dialect

import "warehouse-mcp/pkg/internal/sql/schema"

// SummaryTemplates writes what differs between engines in a summary's SQL.
type SummaryTemplates interface {
	// AsFraction converts the number expr to the type in which means are computed:
	// one whose division keeps its fraction, and that holds any value of a column.
	AsFraction(expr string) string
	// Round gives the integer nearest to expr, which is of that type. A tie goes away from zero.
	Round(expr string) string
	// NullUnless is expr where condition holds, and otherwise NULL. It groups and compares as the column expr, of type t, does.
	NullUnless(condition, expr string, t schema.Type) string
}
