// Package dialect owns BigQuery's SQL: the facts about a caller's text, what
// callers may use, and the templates for policy SQL.
package dialect

import (
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Dialect is GoogleSQL, as BigQuery runs it.
type Dialect struct{}

var _ dialect.Dialect = Dialect{}

// Name implements dialect.Parser.
func (Dialect) Name() string { return "bigquery" }

// Syntax implements dialect.Parser.
func (Dialect) Syntax() sqltext.Syntax {
	return sqltext.Syntax{
		HashComments: true, BackslashStrings: true, BackslashNames: true, DoubleQuotedStrings: true, TripleQuotes: true,
		BacktickNames: true, WideSpaces: true,
	}
}

// ColumnKey implements dialect.Parser. The engine ignores the case of ASCII letters in the name of a column,
// alias, CTE or built-in function, quoted or not. The names of tables and of users' functions are case-sensitive.
func (Dialect) ColumnKey(name string) string { return sqltext.Fold(name) }
