package dialect

import (
	"regexp"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// token is a piece of the text that is neither space nor a comment.
type token struct {
	dialect.Span
	kind sqltext.TokenKind
	text string
	// word is a Word in lower case, or a Symbol. It is empty for a word after a dot, which is never a keyword.
	word string
}

func (t token) isName() bool { return t.kind == sqltext.Word || t.kind == sqltext.QuotedName }

func (t token) isString() bool {
	return t.kind == sqltext.Literal && (t.text[0] == '\'' || t.text[0] == '"')
}

// tokens is a text's tokens.
type tokens []token

// at gives the zero token past either end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// are reports whether those words or symbols start at i.
func (ts tokens) are(i int, words ...string) bool {
	for n, word := range words {
		if ts.at(i+n).word != word {
			return false
		}
	}
	return true
}

// touch reports whether nothing stands between token i and the one before it.
func (ts tokens) touch(i int) bool { return i > 0 && i < len(ts) && ts[i-1].End == ts[i].Start }

// closers gives for each opening parenthesis its closing one, or 0.
func (ts tokens) closers() []int {
	closers, open := make([]int, len(ts)), []int(nil)
	for i, t := range ts {
		if t.word == "(" {
			open = append(open, i)
		} else if t.word == ")" && len(open) > 0 {
			closers[open[len(open)-1]], open = i, open[:len(open)-1]
		}
	}
	return closers
}

var (
	number = regexp.MustCompile(`^(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|0x[0-9A-Fa-f]+|0b[01]+)$`)
	// digitName is a name that no server takes for a number, such as 2024_sales, with any dots around it.
	digitName = regexp.MustCompile(`^\.?[0-9]+[^0-9.eExXbB][^-+]*$`)
	// hiddenCode starts what the servers run, or read as a hint, though it looks like a comment.
	hiddenCode = regexp.MustCompile(`^/\*([A-Za-z]?!|\+)`)
)

// lexer splits a text as the servers do. It refuses all on which they might disagree with it, or with each other.
type lexer struct {
	sql     string
	tokens  tokens
	refused []dialect.Unsupported
}

func lex(sql string) (*lexer, error) {
	l := &lexer{sql: sql, tokens: make(tokens, 0, len(sql)/4)}
	offset := 0
	for t := range syntax.Tokens(sql) {
		span := dialect.Span{Start: offset, End: offset + len(t.Text)}
		if offset = span.End; offset == len(sql) && isLeftOpen(t) {
			return nil, dialect.SyntaxError(sql, span.Start, "the quote or comment that starts here is never closed")
		}
		l.read(t.Kind, span)
	}
	return l, nil
}

// isLeftOpen reports whether a quote or a block comment would take in what follows it.
func isLeftOpen(t sqltext.Token) bool {
	if t.Kind == sqltext.Blank && !strings.HasPrefix(t.Text, "/*") {
		return false
	}
	for first := range syntax.Tokens(t.Text + " ") {
		return first.Text != t.Text
	}
	return false
}

func (l *lexer) refuse(what, instead string) {
	if len(l.refused) == 0 {
		l.refused = append(l.refused, dialect.Unsupported{What: what, Instead: instead})
	}
}

func (l *lexer) read(kind sqltext.TokenKind, span dialect.Span) {
	text, last := l.sql[span.Start:span.End], l.tokens.at(len(l.tokens)-1)
	switch {
	case kind == sqltext.Blank && len(text) > 2 && hiddenCode.MatchString(text):
		l.refuse("a comment that starts with "+hiddenCode.FindString(text), "take it out, since the server would act on it")
	case kind == sqltext.Blank && last.word == "?" && last.End == span.Start && strings.HasPrefix(text, "/*"):
		l.tokens[len(l.tokens)-1].End, l.tokens[len(l.tokens)-1].text = span.End, l.sql[last.Start:span.End]
	case kind == sqltext.Blank:
	case kind == sqltext.Literal && text[0] != '\'' && text[0] != '"':
		l.readNumber(span, last.End == span.Start && (last.isName() || last.word == "."))
	default:
		l.add(kind, span)
		if refusal, refused := refusedSymbols[text]; refused {
			l.refuse(refusal.What, refusal.Instead)
		}
	}
}

var refusedSymbols = map[string]dialect.Unsupported{
	"@":  {What: "a variable", Instead: "write its value, and use a window function for a running count"},
	"$":  {What: "a dollar sign", Instead: "write values as literals, strings in single quotes, and such a name in backticks"},
	"{":  {What: "an ODBC escape", Instead: "write plain SQL, such as DATE '2025-01-31'"},
	"\\": {What: "a backslash outside a string", Instead: `write NULL for \N`},
}

// readNumber reads what starts with a digit. Servers split 1e0from and 1.e(…) in ways of their own.
func (l *lexer) readNumber(span dialect.Span, touchesName bool) {
	text := l.sql[span.Start:span.End]
	switch {
	case !touchesName && (strings.Trim(text, "0123456789") == "" || number.MatchString(text)):
		l.add(sqltext.Literal, span)
	case digitName.MatchString(text) && touchesName == (text[0] == '.'):
		at := span.Start
		for i, part := range strings.Split(text, ".") {
			if i > 0 {
				l.add(sqltext.Symbol, dialect.Span{Start: at - 1, End: at})
			}
			if part != "" {
				l.add(sqltext.Word, dialect.Span{Start: at, End: at + len(part)})
			}
			at += len(part) + 1
		}
	default:
		l.add(sqltext.Literal, span)
		l.refuse("a number that runs into a word", "put a space between them, or write the name in backticks")
	}
}

func (l *lexer) add(kind sqltext.TokenKind, span dialect.Span) {
	t := token{Span: span, kind: kind, text: l.sql[span.Start:span.End]}
	if kind == sqltext.Symbol {
		t.word = t.text
	} else if kind == sqltext.Word && l.tokens.at(len(l.tokens)-1).word != "." {
		t.word = sqltext.Fold(t.text)
	}
	l.tokens = append(l.tokens, t)
}
