package dialect

import (
	"warehouse-mcp/pkg/internal/redact"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Redact implements dialect.Templates.
func (Dialect) Redact(expr string, _ schema.Type) (string, error) {
	return redact.SQL(expr, redact.Functions{Matches: matches, ReplaceAll: replaceAll}), nil
}

func matches(expr, pattern string) string {
	return "regexp_matches(" + expr + ", " + sqltext.QuoteString(pattern) + ")"
}

func replaceAll(expr, pattern, replacement string) string {
	return "regexp_replace(" + expr + ", " + sqltext.QuoteString(pattern) + ", " + sqltext.QuoteString(replacement) + ", 'g')"
}
