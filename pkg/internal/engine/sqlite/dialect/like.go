package dialect

import (
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// ColumnLike implements dialect.Templates. The engine's LIKE ignores case under any collation.
func (d Dialect) ColumnLike(expr string, t schema.Type, pattern string, write func(schema.Value) string) string {
	value := write(schema.Value{Type: t, Text: pattern})
	if strings.EqualFold(t.Collation, "NOCASE") {
		return expr + " LIKE " + value
	}
	return d.Like(d.AsText(expr, t), value)
}
