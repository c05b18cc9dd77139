package dialect

import (
	"slices"
	"sort"

	"github.com/sqlc-dev/meyer/token"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// source is a text that holds a statement. Its last token marks the end.
type source struct {
	text   string
	tokens []token.Token
}

// index finds the first token that starts at or after offset.
func (s source) index(offset int) int {
	return sort.Search(len(s.tokens)-1, func(i int) bool { return s.tokens[i].Pos >= offset })
}

// body runs from the first token to the last, semicolons aside.
func (s source) body() dialect.Span {
	isContent := func(t token.Token) bool { return t.Kind != token.SEMI && t.Kind != token.EOF }
	last := len(s.tokens) - 1
	for !isContent(s.tokens[last]) {
		last--
	}
	return dialect.Span{Start: s.tokens[slices.IndexFunc(s.tokens, isContent)].Pos, End: s.tokens[last].End}
}
