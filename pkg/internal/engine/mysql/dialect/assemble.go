package dialect

import (
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Assemble implements dialect.Statement. Nothing is wrapped around the query, since a
// subquery may not repeat a column's name, and MariaDB drops its ORDER BY.
func (s *statement) Assemble(r dialect.Rewritten) dialect.Assembled {
	edits := slices.Concat(s.defineViews(r), s.facts.DropQualifierPrefixes(), s.edits, s.capRows(r))
	return dialect.Assembled{SQL: sqltext.Apply(s.sql, s.facts.Body, edits)}
}

// maxCTEs is the most that MariaDB takes in one WITH.
const maxCTEs = 64

// defineViews adds the views to the caller's own WITH, where they can see none of the caller's names. Both
// servers lose sight of that WITH from an inner one, so such a query has each view in its reference's place.
// So has one in which MySQL might share a view, as unshareCTEs says.
func (s *statement) defineViews(r dialect.Rewritten) []sqltext.Edit {
	edits := slices.Clone(r.Renames)
	if s.hasInnerWith || s.sharesCTE || len(r.Views)+len(s.root.ctes()) > maxCTEs {
		for i, view := range r.Views {
			edits[i].Text = strings.Replace(edits[i].Text, view.Name, "("+view.SQL+"\n)", 1)
		}
		return edits
	}
	definitions := make([]string, len(r.Views))
	for i, view := range r.Views {
		definitions[i] = view.Name + " AS (" + view.SQL + "\n)"
	}
	switch all := strings.Join(definitions, ",\n"); {
	case all == "":
		return edits
	case s.root.with == nil:
		return append(edits, sqltext.Insert(s.facts.Body.Start, "WITH "+all+"\n"))
	default:
		return append(edits, sqltext.Insert(s.tokens[s.nameTokenOf(s.root.with.CTEs[0])].Start, " "+all+",\n"))
	}
}

// capRows adds a LIMIT, or lowers the query's own. Any other query is cut off by the backend, which costs more.
func (s *statement) capRows(r dialect.Rewritten) []sqltext.Edit {
	if s.root.limit == nil {
		return []sqltext.Edit{sqltext.Insert(s.facts.Body.End, r.LimitClause("\n"))}
	}
	count := len(s.tokens) - 1
	if s.tokens.are(count-1, "offset") {
		count -= 2
	}
	isCount := s.tokens.are(count-1, "limit") || s.tokens.are(count-3, "limit") && s.tokens.are(count-1, ",")
	own, err := strconv.ParseUint(s.tokens.at(count).text, 10, 64)
	if !isCount || err != nil || r.Limit == dialect.NoLimit || own <= uint64(r.Limit) { //nolint:gosec // a limit is positive
		return nil
	}
	return []sqltext.Edit{{Span: s.tokens[count].Span, Text: strconv.Itoa(r.Limit)}}
}
