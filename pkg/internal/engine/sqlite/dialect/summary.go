package dialect

import (
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// AsFraction implements dialect.SummaryTemplates.
func (Dialect) AsFraction(expr string) string { return sqltext.Cast(expr, "REAL") }

// Round implements dialect.SummaryTemplates.
func (Dialect) Round(expr string) string { return "round(" + expr + ")" }

// NullUnless implements dialect.SummaryTemplates. A subquery passes on its column's affinity, where CASE does not.
func (d Dialect) NullUnless(condition, expr string, t schema.Type) string {
	return d.KeepCollation("(SELECT "+expr+" WHERE "+condition+")", expr, t)
}
