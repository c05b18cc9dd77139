package dialect

import "warehouse-mcp/pkg/internal/sql/schema"

// KeepCollation implements dialect.Templates. No function or CASE passes one on.
func (Dialect) KeepCollation(masked, _ string, t schema.Type) string {
	if t.Collation == "" {
		return masked
	}
	return masked + " COLLATE " + t.Collation
}
