package dialect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// Assemble implements dialect.Statement. The body goes in a subquery, because
// a WITH or LIMIT written around bare parentheses replaces the one inside them.
func (s *statement) Assemble(r dialect.Rewritten) dialect.Assembled {
	body := plainSpaces(r.Body)
	if s.innerNames {
		body, r.Views = plainSpaces(s.body), namedAsDatasets(r.Views)
	} else if s.dynamicPivot {
		body = repeatViewsForPivots(body, r.Views)
	}
	assembled := dialect.Assembled{
		SQL: withClause(r.Views) + "SELECT * FROM (\n" + body + "\n) " + dialect.ReservedPrefix + " LIMIT " + strconv.Itoa(r.Limit),
	}
	switch {
	case s.namedAfterTable:
		assembled.NamesSQL = s.unwrapped(namedAsDatasets(r.Views), plainSpaces(s.body))
	case mayRepeatNames(s.root):
		assembled.NamesSQL = s.unwrapped(r.Views, body)
	}
	return assembled
}

// unwrapped puts views before a body without making it a subquery, whose
// repeated column names the engine would number.
func (s *statement) unwrapped(views []dialect.View, body string) string {
	if len(views) == 0 || len(s.root.CTEMapRef().Entries) == 0 {
		return withClause(views) + body
	}
	// A branch of a union keeps both its own WITH and its names.
	return withClause(views) + "(" + body + "\n) UNION ALL (" + body + "\n)"
}

// namedAsDatasets lets the caller's own text bind to the views.
func namedAsDatasets(views []dialect.View) []dialect.View {
	var named []dialect.View
	seen := set{}
	for _, view := range views {
		if !seen[view.Dataset] {
			seen[view.Dataset] = true
			view.Name = Dialect{}.Quote(view.Dataset)
			named = append(named, view)
		}
	}
	return named
}

func withClause(views []dialect.View) string {
	if len(views) == 0 {
		return ""
	}
	return "WITH " + definitions(views) + "\n"
}

func definitions(views []dialect.View) string {
	texts := make([]string, len(views))
	for i, view := range views {
		texts[i] = view.Name + " AS NOT MATERIALIZED (" + view.SQL + "\n)"
	}
	return strings.Join(texts, ",\n")
}

type insertion struct {
	offset int
	text   string
}

// repeatViewsForPivots defines views again wherever the engine, in finding a
// PIVOT's columns, would not see the outermost WITH. A view that it misses is
// a reserved name that does not resolve, so a fault here fails the query.
func repeatViewsForPivots(body string, views []dialect.View) string {
	w := walkText(body)
	if w == nil {
		return body
	}
	var insertions []insertion
	for c := range w.pivotClauses {
		if used := w.viewsWithin(c.span, views); len(used) > 0 {
			insertions = append(insertions, insertion{c.span.Start, " " + definitions(used) + ",\n"})
		}
	}
	for _, span := range w.pivotQueries {
		if used := w.viewsWithin(span, views); len(used) > 0 {
			insertions = append(insertions, insertion{span.Start, withClause(used) + "SELECT * FROM ("}, insertion{span.End, ")"})
		}
	}
	slices.SortFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	var out strings.Builder
	done := 0
	for _, next := range insertions {
		out.WriteString(body[done:next.offset])
		out.WriteString(next.text)
		done = next.offset
	}
	return out.String() + body[done:]
}

func walkText(body string) *walker {
	src, err := lex(body)
	if err != nil {
		return nil
	}
	trees, err := parseTrees(src.text)
	if err != nil || len(trees) != 1 {
		return nil
	}
	w := newWalker(src)
	w.walk(trees[0], place{})
	return w
}

func (w *walker) viewsWithin(span ast.Span, views []dialect.View) []dialect.View {
	used := set{}
	for _, table := range w.facts.Tables {
		if span.Start <= table.Span.Start && table.Span.End <= span.End {
			used[table.Path[0]] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(views), func(view dialect.View) bool { return !used[view.Name] })
}
