package dialect

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Assemble implements dialect.Statement. A star over a subquery keeps its
// order and its column names, duplicates too, so no names need restoring.
func (s *statement) Assemble(rewritten dialect.Rewritten) dialect.Assembled {
	const punctuation = 48
	body := sqltext.Apply(s.sql, s.facts.Body, slices.Concat(rewritten.Renames, s.facts.DropQualifierPrefixes(), s.edits))
	size := len(body) + punctuation
	for _, view := range rewritten.Views {
		size += len(view.SQL) + punctuation
	}
	var sql strings.Builder
	sql.Grow(size)
	lead := "WITH "
	for _, view := range rewritten.Views {
		if view.HasBarrier && s.hasFailingPattern {
			view.SQL = Dialect{}.withoutStatistics(view.SQL)
		}
		sql.WriteString(lead)
		sql.WriteString(view.Name)
		sql.WriteString(" AS NOT MATERIALIZED (")
		sql.WriteString(view.SQL)
		sql.WriteString("\n) ")
		lead = ", "
	}
	sql.WriteString("SELECT * FROM (\n")
	sql.WriteString(body)
	sql.WriteString("\n) " + dialect.ReservedPrefix)
	sql.WriteString(rewritten.LimitClause(" "))
	return dialect.Assembled{SQL: sql.String()}
}
