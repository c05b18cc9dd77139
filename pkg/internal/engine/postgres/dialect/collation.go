package dialect

import (
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// KeepCollation implements dialect.Templates. The way through cstring drops any
// collation that the mask named, and an empty part of raw then gives its own.
func (Dialect) KeepCollation(masked, raw string, t schema.Type) string {
	text := "(pg_catalog.textin(pg_catalog.textout(" + masked + ")) || pg_catalog.left(" + raw + toText + ", 0))"
	if t.Name == "citext" || strings.HasSuffix(t.Name, ".citext") {
		return text + "::" + t.Name
	}
	return text
}
