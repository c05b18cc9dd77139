// Package dialect owns PostgreSQL's SQL: the facts of a text as the engine's
// own grammar reads it, what callers may use, and the templates of policy SQL.
package dialect

import (
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Dialect is the SQL of PostgreSQL 15 to 18.
type Dialect struct{}

var _ dialect.Dialect = Dialect{}

// Name implements dialect.Parser.
func (Dialect) Name() string { return "postgres" }

// Syntax implements dialect.Parser.
func (Dialect) Syntax() sqltext.Syntax {
	return sqltext.Syntax{NestedComments: true, DollarStrings: true, EscapeStrings: true}
}

// ColumnKey implements dialect.Parser. The grammar folds unquoted names, and
// after that the engine compares bytes.
func (Dialect) ColumnKey(name string) string { return name }
