// Package dialect owns DuckDB's SQL: the facts about a caller's text, what
// callers may use, and the templates for policy SQL.
package dialect

import (
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Dialect is the SQL of DuckDB 2.0.
type Dialect struct{}

var _ dialect.Dialect = Dialect{}

// Name implements dialect.Parser.
func (Dialect) Name() string { return "duckdb" }

// Syntax implements dialect.Parser.
func (Dialect) Syntax() sqltext.Syntax {
	return sqltext.Syntax{NestedComments: true, DollarStrings: true, EscapeStrings: true, BacktickNames: true, WideSpaces: true}
}

// ColumnKey implements dialect.Parser. The engine ignores the case of ASCII letters in a name, quoted or not.
func (Dialect) ColumnKey(name string) string { return sqltext.Fold(name) }

func foldAll(names []string) []string {
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = sqltext.Fold(name)
	}
	return folded
}
