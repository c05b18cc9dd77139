// Package dialect owns SQLite's SQL: the facts about a caller's text, what
// callers may use, and the templates for policy SQL.
package dialect

import (
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Dialect is the SQL of SQLite 3.
type Dialect struct{}

var _ dialect.Dialect = Dialect{}

// Name implements dialect.Parser.
func (Dialect) Name() string { return "sqlite" }

// Syntax implements dialect.Parser.
func (Dialect) Syntax() sqltext.Syntax {
	return sqltext.Syntax{CommentsPassCR: true, BacktickNames: true, BracketNames: true}
}

// ColumnKey implements dialect.Parser. The engine ignores the case of ASCII letters in a name, quoted or not.
func (Dialect) ColumnKey(name string) string { return sqltext.Fold(name) }
