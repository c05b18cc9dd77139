package sqltext

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// TokenKind is the class of a token.
type TokenKind uint8

// The kinds.
const (
	Blank TokenKind = iota // space or a comment
	Word
	QuotedName
	Literal
	Symbol
)

// Token is a piece of SQL, as it is written.
type Token struct {
	Kind TokenKind
	Text string
}

var dollarTag = regexp.MustCompile(`^\$(?:[\pL_][\pL\pN_]*)?\$`)

// Tokens splits any text. What is left open runs to the end.
func (s Syntax) Tokens(sql string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		// An E'…' string goes on, with its escapes, in a plain one that follows.
		escaped := false
		for rest := sql; rest != ""; {
			kind, length := s.next(rest, escaped)
			if kind != Blank {
				escaped = kind == Literal && (escaped || s.startsEscapeString(rest))
			}
			if !yield(Token{kind, rest[:length]}) {
				return
			}
			rest = rest[length:]
		}
	}
}

func (s Syntax) next(text string, escaped bool) (TokenKind, int) {
	switch c := text[0]; {
	case c <= ' ':
		return Blank, 1
	case s.wideSpaceLength(text) > 0:
		return Blank, s.wideSpaceLength(text)
	case s.startsDashComment(text), c == '#' && s.HashComments:
		return Blank, s.lineLength(text)
	case strings.HasPrefix(text, "/*"):
		return Blank, s.commentLength(text)
	case c == '\'', c == '"' && s.DoubleQuotedStrings:
		return Literal, s.quotedLength(text, escaped || s.BackslashStrings)
	case c == '"', c == '`' && s.BacktickNames:
		return QuotedName, s.quotedLength(text, s.BackslashNames)
	case c == '[' && s.BracketNames:
		return QuotedName, through(text, 1, "]")
	case s.startsEscapeString(text):
		return Literal, 1 + s.quotedLength(text[1:], true)
	case c == '$' && s.DollarStrings:
		if tag := dollarTag.FindString(text); tag != "" {
			return Literal, through(text, len(tag), tag)
		}
	case isDigit(c), c == '.' && len(text) > 1 && isDigit(text[1]):
		return Literal, numberLength(text)
	case isWordByte(c):
		length := 1
		for length < len(text) && (isWordByte(text[length]) || text[length] == '$') && s.wideSpaceLength(text[length:]) == 0 {
			length++
		}
		return Word, length
	}
	return Symbol, 1
}

func (s Syntax) startsDashComment(text string) bool {
	const del = 0x7f
	return strings.HasPrefix(text, "--") && (!s.DashesNeedSpace || len(text) == 2 || text[2] <= ' ' || text[2] == del)
}

func (s Syntax) startsEscapeString(text string) bool {
	return s.EscapeStrings && (strings.HasPrefix(text, "E'") || strings.HasPrefix(text, "e'"))
}

// wideSpaceLength measures the space beyond ASCII that starts text, if any does.
func (s Syntax) wideSpaceLength(text string) int {
	if !s.WideSpaces {
		return 0
	}
	if r, size := utf8.DecodeRuneInString(text); size > 1 && unicode.In(r, unicode.White_Space, unicode.Cf) {
		return size
	}
	return 0
}

func (s Syntax) lineLength(text string) int {
	ends := "\r\n"
	if s.CommentsPassCR {
		ends = "\n"
	}
	if end := strings.IndexAny(text, ends); end >= 0 {
		return end
	}
	return len(text)
}

// through measures text up to and including the first end at or after from.
func through(text string, from int, end string) int {
	if at := strings.Index(text[from:], end); at >= 0 {
		return from + at + len(end)
	}
	return len(text)
}

func (s Syntax) commentLength(text string) int {
	depth := 1
	for i := 2; i+1 < len(text); i++ {
		switch pair := text[i : i+2]; {
		case pair == "/*" && s.NestedComments:
			depth, i = depth+1, i+1
		case pair == "*/":
			depth, i = depth-1, i+1
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

func (s Syntax) quotedLength(text string, escaped bool) int {
	quote := text[:1]
	if triple := strings.Repeat(quote, 3); s.TripleQuotes && strings.HasPrefix(text, triple) {
		quote = triple
	}
	for i := len(quote); i < len(text); i++ {
		switch {
		case text[i] == '\\' && escaped:
			i++
		case !strings.HasPrefix(text[i:], quote):
		case !s.TripleQuotes && strings.HasPrefix(text[i+1:], quote):
			i++
		default:
			return i + len(quote)
		}
	}
	return len(text)
}

func numberLength(text string) int {
	for i := 1; i < len(text); i++ {
		c := text[i]
		exponentSign := (c == '+' || c == '-') && text[i-1]|0x20 == 'e' && i+1 < len(text) && isDigit(text[i+1])
		if !isWordByte(c) && c != '.' && !exponentSign {
			return i
		}
	}
	return len(text)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c >= 0x80
}
