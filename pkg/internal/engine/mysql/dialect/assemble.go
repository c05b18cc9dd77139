package dialect

import (
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Assemble implements dialect.Statement. The views join the caller's own WITH. Nothing is wrapped around
// the query, since a subquery may not repeat a column's name, and MariaDB drops its ORDER BY.
func (s *statement) Assemble(r dialect.Rewritten) dialect.Assembled {
	definitions, renames := defineViews(r)
	edits := slices.Concat(renames, s.facts.DropQualifierPrefixes(), s.edits, s.capRows(r))
	switch {
	case definitions == "":
	case s.tokens.are(0, "with"):
		edits = append(edits, sqltext.Insert(s.tokens[s.nameTokenOf(s.root.ctes()[0])].Start, " "+definitions+",\n"))
	default:
		edits = append(edits, sqltext.Insert(s.facts.Body.Start, "WITH "+definitions+"\n"))
	}
	return dialect.Assembled{SQL: sqltext.Apply(s.sql, s.facts.Body, edits)}
}

// ownViews is the number up to which each reference has a view of its own. MariaDB takes 64 CTEs in one WITH.
const ownViews = 24

// defineViews writes the CTEs, and the edits that point each reference at its own, or at an equal one.
func defineViews(r dialect.Rewritten) (string, []sqltext.Edit) {
	definitions, renames, names := make([]string, 0, len(r.Views)), slices.Clone(r.Renames), map[string]string{}
	for i, view := range r.Views {
		if len(r.Views) > ownViews {
			if equal := names[view.SQL]; equal != "" {
				renames[i].Text = strings.Replace(renames[i].Text, view.Name, equal, 1)
				continue
			}
			names[view.SQL] = view.Name
		}
		definitions = append(definitions, view.Name+" AS ("+view.SQL+"\n)")
	}
	return strings.Join(definitions, ",\n"), renames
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
