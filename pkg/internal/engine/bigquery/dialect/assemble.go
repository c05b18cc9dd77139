package dialect

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/zetajones/token"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// withPosition is the place for the first CTE of the outermost query.
type withPosition struct {
	offset int
	// hasWith is set when the caller's own WITH ends there.
	hasWith bool
}

// withPosition looks inside the parentheses that enclose the whole statement.
func (s source) withPosition() withPosition {
	next := 0
	for s.at(next).Kind == token.LPAREN && s.closing(next) == len(s.tokens)-1-next {
		next++
	}
	if !s.is(next, "WITH") {
		return withPosition{offset: s.at(next).Pos}
	}
	if s.is(next+1, "RECURSIVE") {
		next++
	}
	return withPosition{offset: s.at(next).End, hasWith: true}
}

// closing finds the parenthesis that closes the one at open.
func (s source) closing(open int) int {
	depth := 0
	for i := open; i < len(s.tokens); i++ {
		switch s.tokens[i].Kind {
		case token.LPAREN:
			depth++
		case token.RPAREN:
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}

// Assemble implements dialect.Statement. The views join the caller's own WITH
// and nothing wraps the query, because BigQuery drops a subquery's order and
// allows RECURSIVE only at the top. The backend applies the limit as it pages.
func (s *statement) Assemble(r dialect.Rewritten) dialect.Assembled {
	edits := slices.Concat(r.Renames, s.unnestArrayPaths())
	if len(r.Views) > 0 {
		edits = append(edits, s.withPosition.define(r.Views))
	}
	return dialect.Assembled{SQL: sqltext.Apply(s.sql, s.facts.Body, edits)}
}

func (p withPosition) define(views []dialect.View) sqltext.Edit {
	definitions := make([]string, len(views))
	for i, view := range views {
		definitions[i] = view.Name + " AS (" + view.SQL + "\n)"
	}
	list := strings.Join(definitions, ",\n")
	if p.hasWith {
		return sqltext.Insert(p.offset, " "+list+",\n")
	}
	return sqltext.Insert(p.offset, "WITH "+list+"\n")
}

// unnestArrayPaths writes each "FROM t.items" as "FROM UNNEST(t.items)". That means the
// same, but cannot name a table even if the engine's scopes should differ from this package's.
func (s *statement) unnestArrayPaths() []sqltext.Edit {
	edits := make([]sqltext.Edit, len(s.arrayPaths))
	for i, path := range s.arrayPaths {
		edits[i] = sqltext.Edit{Span: path.span, Text: " UNNEST(" + s.sql[path.span.Start:path.span.End] + ")" + path.after + " "}
	}
	return edits
}
