package dialect

import (
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Redact implements dialect.Templates.
func (Dialect) Redact(expr string, _ schema.Type) (string, error) {
	return sqltext.Cast(RedactFunction+"("+expr+")", "TEXT"), nil
}
