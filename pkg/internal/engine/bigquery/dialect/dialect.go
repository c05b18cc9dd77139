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

// Traits implements dialect.Dialect.
func (d Dialect) Traits() dialect.Traits { return dialect.Traits{HazardFinder: d} }

// Name implements dialect.Parser.
func (Dialect) Name() string { return "bigquery" }

// Syntax implements dialect.Parser.
func (Dialect) Syntax() sqltext.Syntax {
	return sqltext.Syntax{HashComments: true, BackslashStrings: true, BacktickNames: true, WideSpaces: true}
}

// ColumnKey implements dialect.Parser.
func (Dialect) ColumnKey(name string) string { return fold(name) }

// fold lowers the name of a column, alias, CTE or built-in function as the
// engine does: quoted or not, and in ASCII only. The names of tables and of
// users' functions mind case.
func fold(name string) string {
	folded := []byte(name)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}
