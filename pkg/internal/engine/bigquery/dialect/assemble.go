package dialect

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/zetajones/token"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// opening is the place for the first CTE of the outermost query.
type opening struct {
	// offset counts from the body's start. No table's name lies before it, so
	// it holds in the rewritten body too.
	offset int
	// hasWith is set when the caller's own WITH ends there.
	hasWith bool
}

// opening looks inside the parentheses that enclose the whole statement.
func (s source) opening() opening {
	next := 0
	for s.at(next).Kind == token.LPAREN && s.closing(next) == len(s.tokens)-1-next {
		next++
	}
	if !s.is(next, "WITH") {
		return opening{offset: s.at(next).Pos - s.body().Start}
	}
	if s.is(next+1, "RECURSIVE") {
		next++
	}
	return opening{offset: s.at(next).End - s.body().Start, hasWith: true}
}

// closing finds the parenthesis that closes the one at open.
func (s source) closing(open int) int {
	depth := 0
	for i := open; i < len(s.tokens); i++ {
		switch s.tokens[i].Kind {
		case token.LPAREN:
			depth++
		case token.RPAREN:
			if depth--; depth == 0 {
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
	body := r.Body
	if len(s.arrayPaths) > 0 {
		body = unnestArrayPaths(body)
	}
	if len(r.Views) == 0 || body == "" {
		return dialect.Assembled{SQL: body}
	}
	definitions := make([]string, len(r.Views))
	for i, view := range r.Views {
		definitions[i] = view.Name + " AS (" + view.SQL + "\n)"
	}
	views := strings.Join(definitions, ",\n")
	if s.views.hasWith {
		views = " " + views + ",\n"
	} else {
		views = "WITH " + views + "\n"
	}
	return dialect.Assembled{SQL: body[:s.views.offset] + views + body[s.views.offset:]}
}

// unnestArrayPaths writes each "FROM t.items" as "FROM UNNEST(t.items)". That
// means the same, but cannot name a table even if the engine's scopes should
// differ from this package's. A body that no longer parses gives no SQL at all.
func unnestArrayPaths(body string) string {
	rewritten, err := parse(body)
	if err != nil {
		return ""
	}
	slices.SortFunc(rewritten.arrayPaths, func(a, b arrayPath) int { return a.span.Start - b.span.Start })
	var out strings.Builder
	copied := 0
	for _, path := range rewritten.arrayPaths {
		out.WriteString(body[copied:path.span.Start] + " UNNEST(" + body[path.span.Start:path.span.End] + ")" + path.after + " ")
		copied = path.span.End
	}
	return out.String() + body[copied:]
}
