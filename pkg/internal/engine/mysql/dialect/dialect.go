// Package dialect owns the SQL of MySQL and MariaDB: the facts about a caller's text, what callers
// may use, and the templates for policy SQL. All that it writes runs on both servers.
package dialect

import (
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Dialect is their SQL under the sql_mode that the backend sets.
type Dialect struct{}

var _ dialect.Dialect = Dialect{}

var syntax = sqltext.Syntax{
	HashComments: true, DashesNeedSpace: true, CommentsPassCR: true, BackslashStrings: true, DoubleQuotedStrings: true, BacktickNames: true,
	Synonyms: true,
}

// Name implements dialect.Parser.
func (Dialect) Name() string { return "mysql" }

// Syntax implements dialect.Parser.
func (Dialect) Syntax() sqltext.Syntax { return syntax }

// ColumnKey implements dialect.Parser. The servers ignore the case of a column's name in any script, quoted or not.
func (Dialect) ColumnKey(name string) string { return strings.ToLower(name) }
