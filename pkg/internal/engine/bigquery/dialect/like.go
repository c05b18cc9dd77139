package dialect

import (
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// ColumnLike implements dialect.Templates.
func (Dialect) ColumnLike(expr string, t schema.Type, pattern string, write func(schema.Value) string) string {
	return expr + " LIKE " + write(schema.Value{Type: t, Text: strings.ReplaceAll(pattern, `\`, `\\`)})
}
