// Package rewrite points a query's dataset references at policy views. It replaces
// table names and keeps every other byte; the dialect then adds the views' definitions.
package rewrite

import (
	"slices"
	"strconv"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Query points each dataset reference of a statement that passed the guard at a view of its own.
// sql is the text that was parsed. viewOf writes the view for a reference, and Query names it.
func Query(sql string, statement dialect.Statement, viewOf func(dialect.TableRef) dialect.View, limit int) dialect.Assembled {
	var views []dialect.View
	renames := renameTables(sql, statement.Facts(), func(table dialect.TableRef) string {
		view := viewOf(table)
		view.Name, view.Dataset = dialect.ReservedPrefix+"_"+strconv.Itoa(len(views)+1), table.Path[0]
		views = append(views, view)
		return view.Name
	})
	return statement.Assemble(dialect.Rewritten{Views: views, Renames: renames, Limit: limit})
}

// Tables returns the statement's body with a new name for each table that no
// CTE binds. It calls rename in the text's order.
func Tables(sql string, facts *dialect.Facts, rename func(dialect.TableRef) string) string {
	return sqltext.Apply(sql, facts.Body, renameTables(sql, facts, rename))
}

func renameTables(sql string, facts *dialect.Facts, rename func(dialect.TableRef) string) []sqltext.Edit {
	tables := slices.DeleteFunc(slices.Clone(facts.Tables), func(table dialect.TableRef) bool { return table.CTE })
	slices.SortFunc(tables, func(a, b dialect.TableRef) int { return a.Span.Start - b.Span.Start })
	tables = slices.CompactFunc(tables, func(a, b dialect.TableRef) bool { return a.Span == b.Span })
	edits := make([]sqltext.Edit, len(tables))
	for i, table := range tables {
		edits[i] = sqltext.ReplaceName(sql, facts.Body, table.Span, table.Before+rename(table)+table.After)
	}
	return edits
}
