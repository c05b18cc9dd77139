package dialect

import (
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// ColumnLike implements dialect.Templates. The operator is citext's own where expr is one.
func (Dialect) ColumnLike(expr string, t schema.Type, pattern string, write func(schema.Value) string) string {
	if t.Name == "character" {
		expr += toText // which drops the padding, as = does
	}
	return expr + " LIKE " + write(schema.Value{Type: t, Text: strings.ReplaceAll(pattern, `\`, `\\`)})
}
