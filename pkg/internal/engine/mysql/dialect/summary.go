package dialect

import "warehouse-mcp/pkg/internal/sql/schema"

// AsFraction implements dialect.SummaryTemplates. No decimal holds both a double's range and a fraction.
func (d Dialect) AsFraction(expr string) string { return d.Float(expr) }

// Round implements dialect.SummaryTemplates. ROUND takes a double's tie to the even side.
func (Dialect) Round(expr string) string {
	return "TRUNCATE(" + expr + " + SIGN(" + expr + ") * 0.5e0, 0)"
}

// NullUnless implements dialect.SummaryTemplates.
func (Dialect) NullUnless(condition, expr string, _ schema.Type) string {
	return "CASE WHEN " + condition + " THEN " + expr + " END"
}
