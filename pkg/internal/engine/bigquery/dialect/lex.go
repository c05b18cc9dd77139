package dialect

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sqlc-dev/zetajones/lexer"
	"github.com/sqlc-dev/zetajones/token"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// source is a text and its tokens, without the semicolons at either end.
type source struct {
	sql    string
	tokens []token.Token
}

// lex splits a text that holds at least one token.
func lex(sql string) (source, error) {
	tokens, err := lexer.Lex(sql)
	if failure, ok := errors.AsType[*lexer.Error](err); ok {
		return source{}, describeLexFailure(sql, failure)
	}
	isContent := func(t token.Token) bool { return t.Kind != token.SEMICOLON && t.Kind != token.EOF }
	first := slices.IndexFunc(tokens, isContent)
	if first < 0 {
		return source{}, dialect.SyntaxError(sql, 0, "the text holds no statement")
	}
	for !isContent(tokens[len(tokens)-1]) {
		tokens = tokens[:len(tokens)-1]
	}
	for _, t := range tokens {
		if t.Kind == token.QUOTED_IDENT && strings.Contains(plainEscapes.Replace(t.Image), `\`) {
			return source{}, dialect.SyntaxError(sql, t.Pos, "write the characters of a quoted name as they are, not as escapes")
		}
	}
	return source{sql, tokens[first:]}, nil
}

// plainEscapes removes the escapes that the parser decodes in a name. It keeps
// the others as text, so it would not know `\x5fgw_1` for the name that it is.
var plainEscapes = strings.NewReplacer(`\\`, "", "\\`", "", `\n`, "", `\r`, "", `\t`, "")

func describeLexFailure(sql string, failure *lexer.Error) *fault.Error {
	// The lexer's own message gives the first byte of such a character, in octal.
	if r, size := utf8.DecodeRuneInString(sql[min(failure.Offset, len(sql)):]); size > 1 {
		message := "the character " + strconv.QuoteRune(r) + " may stand only in a string, a comment or a name in backticks"
		return dialect.SyntaxError(sql, failure.Offset, message)
	}
	return dialect.SyntaxError(sql, failure.Offset, withoutPrefix(failure.Message))
}

// withoutPrefix drops the parser's own label, which the fault's code repeats.
func withoutPrefix(message string) string { return strings.TrimPrefix(message, "Syntax error: ") }

// body runs from the first token to the last. It leaves out the comments before
// them, where #legacySQL would switch the engine to another language.
func (s source) body() dialect.Span {
	return dialect.Span{Start: s.tokens[0].Pos, End: s.tokens[len(s.tokens)-1].End}
}

// at gives token i, or the zero token where there is none.
func (s source) at(i int) token.Token {
	if i < 0 || i >= len(s.tokens) {
		return token.Token{}
	}
	return s.tokens[i]
}

// is reports whether token i is the keyword, and not a field of that name.
func (s source) is(i int, keyword string) bool {
	return s.at(i).Kind == token.IDENT && strings.EqualFold(s.at(i).Image, keyword) && s.at(i-1).Kind != token.DOT
}

// forParser gives the body at its own offsets, in a spelling that the parser
// accepts. The parser wants a WHERE, GROUP BY or HAVING before QUALIFY, and
// BigQuery does not. HAVING has the same grammar and sees the same names.
func (s source) forParser() string {
	body := s.body()
	text := []byte(strings.Repeat(" ", body.Start) + s.sql[body.Start:body.End])
	hasHaving := []bool{false} // of the latest SELECT in each open parenthesis
	for i, t := range s.tokens {
		innermost := len(hasHaving) - 1
		switch {
		case t.Kind == token.LPAREN:
			hasHaving = append(hasHaving, false)
		case t.Kind == token.RPAREN && innermost > 0:
			hasHaving = hasHaving[:innermost]
		case s.is(i, "SELECT"), s.is(i, "HAVING"):
			hasHaving[innermost] = s.is(i, "HAVING")
		case s.is(i, "QUALIFY") && !hasHaving[innermost]:
			copy(text[t.Pos:], "HAVING ")
			hasHaving[innermost] = true
		}
	}
	return string(text)
}

// hasHint goes by the tokens, because a hint may stand nearly anywhere.
func (s source) hasHint() bool {
	for i, t := range s.tokens {
		if next := s.at(i + 1).Kind; t.Kind == token.ATSIGN && (next == token.LBRACE || next == token.INT) {
			return true
		}
	}
	return false
}
