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

var traits = dialect.Traits{Optimizer: &optimizer, Bytewise: bytewise}

// Traits implements dialect.Dialect.
func (Dialect) Traits() dialect.Traits { return traits }

// Name implements dialect.Parser.
func (Dialect) Name() string { return "duckdb" }

// Syntax implements dialect.Parser.
func (Dialect) Syntax() sqltext.Syntax {
	return sqltext.Syntax{NestedComments: true, DollarStrings: true, EscapeStrings: true, BacktickNames: true, WideSpaces: true}
}

// ColumnKey implements dialect.Parser.
func (Dialect) ColumnKey(name string) string { return fold(name) }

// fold lowers a name as the engine does: quoted or not, and in ASCII only.
func fold(name string) string {
	folded := []byte(name)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}

func foldAll(names []string) []string {
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = fold(name)
	}
	return folded
}
