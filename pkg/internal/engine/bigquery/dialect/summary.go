package dialect

import (
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// AsFraction implements dialect.SummaryTemplates.
func (Dialect) AsFraction(expr string) string { return sqltext.Cast(expr, "FLOAT64") }

// Round implements dialect.SummaryTemplates.
func (Dialect) Round(expr string) string { return "round(" + expr + ")" }

// NullUnless implements dialect.SummaryTemplates.
func (Dialect) NullUnless(condition, expr string, _ schema.Type) string {
	return "CASE WHEN " + condition + " THEN " + expr + " END"
}
