package dialect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/meyer/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// CTEPrefix is put before the name of each of a caller's CTEs. The engine loses
// sight of a WITH in places, as in the LIMIT of a UNION that is ordered by a
// collation, and would then read the table of that name.
const CTEPrefix = dialect.ReservedPrefix + "_cte_"

type edit struct {
	dialect.Span
	text string
}

func insertion(offset int, text string) edit {
	return edit{dialect.Span{Start: offset, End: offset}, text}
}

// Assemble implements dialect.Statement. The views join the caller's own WITH,
// and nothing is wrapped around the query, so its order and its repeated names
// are the engine's own. More changes than r.Body has are needed, so all are
// made in the caller's text.
func (s *statement) Assemble(r dialect.Rewritten) dialect.Assembled {
	edits := append(s.renames(r.Views), s.watchAddends()...)
	for _, column := range s.unnamed {
		edits = append(edits, insertion(column.End(), " AS "+quote(s.nameOf(column))))
	}
	switch {
	case len(r.Views) == 0:
	case s.root.With == nil:
		edits = append(edits, insertion(s.facts.Body.Start, "WITH "+s.views(r.Views)+"\n"))
	default:
		edits = append(edits, insertion(s.root.With.CTEs[0].Pos(), " "+s.views(r.Views)+",\n"))
	}
	// The engine streams rows, so a query that has a LIMIT or cannot have one
	// is safe as it is. For the others, this makes a sort keep only the first.
	if last, ok := s.root.Cores[len(s.root.Cores)-1].(*ast.SelectQuery); ok && last.Limit == nil {
		edits = append(edits, insertion(s.facts.Body.End, "\nLIMIT "+strconv.Itoa(r.Limit)))
	}
	assembled := dialect.Assembled{SQL: applyEdits(s.text, s.facts.Body, edits)}
	for _, view := range r.Views {
		assembled.Views = append(assembled.Views, view.SQL)
	}
	return assembled
}

// applyEdits returns a part of text, with edits that do not overlap.
func applyEdits(text string, part dialect.Span, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	var out strings.Builder
	copied := part.Start
	for _, e := range edits {
		out.WriteString(text[copied:e.Start])
		out.WriteString(e.text)
		copied = e.End
	}
	return out.String() + text[copied:part.End]
}

// renames gives a reserved name to every table and CTE.
func (s *statement) renames(views []dialect.View) (edits []edit) {
	rename := func(span dialect.Span, text string) {
		// A name may touch its neighbours, as in FROM"edits"e.
		if s.text[span.Start-1] > ' ' {
			text = " " + text
		}
		if span.End < s.facts.Body.End && s.text[span.End] > ' ' {
			text += " "
		}
		edits = append(edits, edit{span, text})
	}
	for _, name := range s.definitions {
		rename(dialect.Span{Start: name.Pos(), End: name.End()}, quote(CTEPrefix+Fold(name.Name)))
	}
	inOrder := func(a, b dialect.TableRef) int { return a.Span.Start - b.Span.Start }
	for _, table := range slices.SortedFunc(slices.Values(s.facts.Tables), inOrder) {
		if table.CTE {
			rename(table.Span, quote(CTEPrefix+table.Path[0])+table.After)
		} else {
			rename(table.Span, views[0].Name+table.After)
			views = views[1:]
		}
	}
	return edits
}

func (s *statement) views(views []dialect.View) string {
	barrier := Dialect{}.Barrier()
	texts := make([]string, len(views))
	for i, view := range views {
		sql, apart := view.SQL+"\n", view.HasBarrier
		if !apart && s.keys.needsIndex(view) {
			sql, apart = "SELECT * FROM ("+sql+") "+barrier, true
		}
		// The engine skips the columns of a subquery that nothing reads. In a CTE
		// that it cannot merge, it would compute every pseudonym of every row.
		if apart {
			sql = "SELECT * FROM (" + sql + ")"
		}
		texts[i] = view.Name + " AS NOT MATERIALIZED (" + sql + ")"
	}
	return strings.Join(texts, ",\n")
}
