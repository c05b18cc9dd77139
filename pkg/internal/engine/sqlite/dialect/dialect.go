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

var traits = dialect.Traits{Optimizer: &optimizer, Bytewise: bytewise, Typing: Dialect{}}

// Traits implements dialect.Dialect.
func (Dialect) Traits() dialect.Traits { return traits }

// Name implements dialect.Parser.
func (Dialect) Name() string { return "sqlite" }

// Syntax implements dialect.Parser.
func (Dialect) Syntax() sqltext.Syntax {
	return sqltext.Syntax{CommentsPassCR: true, BacktickNames: true, BracketNames: true}
}

// ColumnKey implements dialect.Parser.
func (Dialect) ColumnKey(name string) string { return Fold(name) }

// Fold lowers a name as the engine does: quoted or not, and in ASCII only.
func Fold(name string) string {
	folded := []byte(name)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}
