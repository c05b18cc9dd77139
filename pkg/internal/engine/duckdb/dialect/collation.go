package dialect

import "warehouse-mcp/pkg/internal/sql/schema"

// KeepCollation implements dialect.Templates. A CASE takes the collation of either
// branch, whatever the functions of the mask pass on.
func (Dialect) KeepCollation(masked, raw string, t schema.Type) string {
	if t.Name != "VARCHAR" {
		return masked
	}
	return "CASE WHEN false THEN " + raw + " ELSE " + masked + " END"
}
