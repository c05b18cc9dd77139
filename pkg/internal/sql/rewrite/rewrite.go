// Package rewrite owns the edits to a query's text. It replaces table names
// and keeps every other byte.
package rewrite

import (
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// Query points each dataset reference of a statement that passed the guard at
// a view of its own. viewOf writes the view for a reference, and Query names it.
func Query(sql string, statement dialect.Statement, viewOf func(dialect.TableRef) dialect.View, limit int) dialect.Assembled {
	var views []dialect.View
	body := Tables(sql, statement.Facts(), func(table dialect.TableRef) string {
		view := viewOf(table)
		view.Name, view.Dataset = dialect.ReservedPrefix+"_"+strconv.Itoa(len(views)+1), table.Path[0]
		views = append(views, view)
		return view.Name
	})
	return statement.Assemble(dialect.Rewritten{Views: views, Body: body, Limit: limit})
}

// Tables returns the statement's body with a new name for each table that no
// CTE binds. It calls rename in the text's order.
func Tables(sql string, facts *dialect.Facts, rename func(dialect.TableRef) string) string {
	tables := slices.DeleteFunc(slices.Clone(facts.Tables), func(table dialect.TableRef) bool { return table.CTE })
	slices.SortFunc(tables, func(a, b dialect.TableRef) int { return a.Span.Start - b.Span.Start })
	var out strings.Builder
	copied := facts.Body.Start
	for _, table := range slices.CompactFunc(tables, func(a, b dialect.TableRef) bool { return a.Span == b.Span }) {
		out.WriteString(sql[copied:table.Span.Start])
		// The spaces keep the name apart from its neighbours in FROM"edits"e.
		if table.Span.Start > 0 && sql[table.Span.Start-1] > ' ' {
			out.WriteByte(' ')
		}
		out.WriteString(table.Before + rename(table) + table.After)
		if table.Span.End < facts.Body.End && sql[table.Span.End] > ' ' {
			out.WriteByte(' ')
		}
		copied = table.Span.End
	}
	out.WriteString(sql[copied:facts.Body.End])
	return out.String()
}
