package dialect

import (
	"errors"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sqlc-dev/darkwing/lexer"
	"github.com/sqlc-dev/darkwing/token"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// source is a text with its tokens, the last of which is the end of input.
type source struct {
	text   string
	tokens []token.Token
}

// isWideSpace reports whether the engine or the parser takes r for a space.
// Their sets differ, and the engine finds its own in a pass that a quote inside
// a comment misleads. So neither is shown one outside quotes.
func isWideSpace(r rune) bool {
	switch r {
	case 0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x2060, 0x3000, 0xFEFF:
		return true
	}
	return 0x2000 <= r && r <= 0x200B
}

// plainSpaces turns each wide space outside quotes into as many plain spaces as
// it has bytes, so that no offset moves.
func plainSpaces(sql string) string {
	if !strings.ContainsFunc(sql, isWideSpace) {
		return sql
	}
	plain := []byte(sql)
	for at, r := range sql {
		if isWideSpace(r) {
			copy(plain[at:at+utf8.RuneLen(r)], "   ")
		}
	}
	// Text that does not lex has no tokens here, and is refused by lex.
	tokens, _ := lexer.Tokenize(string(plain))
	for _, t := range tokens {
		if t.Kind == token.String || isQuoted(t) {
			copy(plain[t.Span.Start:], sql[t.Span.Start:t.Span.End])
		}
	}
	return string(plain)
}

// lex splits sql into tokens, and refuses what the engine might split otherwise.
func lex(sql string) (source, error) {
	if at := strings.IndexByte(sql, 0); at >= 0 {
		return source{}, dialect.SyntaxError(sql, at, "a NUL character is not allowed")
	}
	text := plainSpaces(sql)
	tokens, err := lexer.Tokenize(text)
	if failure, ok := errors.AsType[*lexer.Error](err); ok {
		return source{}, dialect.SyntaxError(sql, failure.Offset, failure.Msg)
	} else if err != nil {
		return source{}, err
	}
	for _, t := range tokens {
		if t.Unterminated {
			return source{}, dialect.SyntaxError(sql, t.Span.Start, "unterminated dollar-quoted string")
		}
		if resemblesKeyword(t) {
			message := t.Text + " resembles a keyword: write it in ASCII, or in double quotes if it is a name"
			return source{}, dialect.SyntaxError(sql, t.Span.Start, message)
		}
	}
	return source{text, tokens}, nil
}

// resemblesKeyword finds words such as "ſelect", which are keywords under
// Unicode's case folding but names to the engine.
func resemblesKeyword(t token.Token) bool {
	if t.Kind == token.String || !strings.ContainsFunc(t.Text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return false
	}
	return token.IsKeyword(strings.ToLower(strings.ToUpper(t.Text)))
}

// index finds the first token that starts at or after offset.
func (s source) index(offset int) int {
	return sort.Search(len(s.tokens), func(i int) bool { return s.tokens[i].Span.Start >= offset })
}

// at gives token i, or the zero token where there is none.
func (s source) at(i int) token.Token {
	if i < 0 || i >= len(s.tokens) {
		return token.Token{}
	}
	return s.tokens[i]
}

func isQuoted(t token.Token) bool {
	return t.Kind == token.Identifier && (t.Text[0] == '"' || t.Text[0] == '`')
}

// unquote gives the name that a token spells.
func unquote(t token.Token) string {
	if !isQuoted(t) && !strings.HasPrefix(t.Text, "'") {
		return t.Text
	}
	quote := t.Text[:1]
	return strings.ReplaceAll(t.Text[1:len(t.Text)-1], quote+quote, quote)
}
