package condition

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/xwb1989/sqlparser"
)

const (
	maxBytes       = 64 << 10
	maxParentheses = 32
	// maxDepth keeps a chain of AND, OR and NOT within what every engine accepts.
	maxDepth = 256

	// placeholder, followed by a token's index, stands for that token.
	placeholder = "t"
)

// Parse reads a condition. Its errors give a position, and never quote a literal.
func Parse(text string) (Expr, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("the condition is longer than %d bytes; put long lists in a dataset or an attribute", maxBytes)
	}
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return nil, errors.New("the condition must be UTF-8 text without NUL")
	}
	tokens, err := scan(text)
	if err != nil {
		return nil, err
	}
	if len(tokens) == 0 {
		return nil, errors.New("the condition is empty; write true for one that always holds")
	}
	if err := checkParentheses(tokens); err != nil {
		return nil, err
	}
	tree, err := parseTokens(tokens)
	if err != nil {
		return nil, err
	}
	return converter{tokens}.expr(tree, 1)
}

func unsupported(what string) error {
	return fmt.Errorf("%s is not allowed in a condition; for the engine's own SQL, declare a computed column and name it here", what)
}

func checkParentheses(tokens []token) error {
	depth := 0
	for _, t := range tokens {
		switch t.symbol {
		case "(":
			depth++
		case ")":
			depth--
		}
		if depth > maxParentheses {
			return fmt.Errorf("the condition nests more than %d parentheses", maxParentheses)
		}
	}
	if depth > 0 {
		return errors.New("a parenthesis is never closed")
	}
	return nil
}

// parseTokens gives the grammar a statement of keywords, punctuation and
// placeholders. No keyword among them can start a clause after WHERE.
func parseTokens(tokens []token) (sqlparser.Expr, error) {
	var sql strings.Builder
	sql.WriteString("select 1 from t where")
	ends := make([]int, len(tokens))
	for i, t := range tokens {
		sql.WriteByte(' ')
		if t.list != "" {
			sql.WriteString("::")
		}
		if t.symbol == "" {
			sql.WriteString(placeholder + strconv.Itoa(i))
		}
		sql.WriteString(t.symbol)
		ends[i] = sql.Len()
	}
	// The spaces set the end of the text apart from the end of the last token.
	statement, err := sqlparser.Parse(sql.String() + "   ")
	if err != nil {
		return nil, syntaxError(err, tokens, ends)
	}
	query, ok := statement.(*sqlparser.Select)
	if !ok || query.Where == nil {
		return nil, unsupported("this statement")
	}
	return query.Where.Expr, nil
}

// syntaxError maps the grammar's position, one past the token that it could
// not take, back to the text that was written.
func syntaxError(err error, tokens []token, ends []int) error {
	var position int
	if _, err := fmt.Sscanf(err.Error(), "syntax error at position %d", &position); err != nil {
		return unsupported("this syntax")
	}
	for i, t := range tokens {
		if position <= ends[i]+1 {
			return fmt.Errorf("at character %d: %w", t.at, unsupported(t.describe()+" in this place"))
		}
	}
	return errors.New("the condition ends too early")
}

func (t token) describe() string {
	switch operand := t.operand.(type) {
	case Column:
		return strconv.Quote(operand.Name)
	case Attribute:
		return ":" + operand.Name + " (a list is written IN ::name)"
	case Literal:
		return "a literal"
	}
	if t.list != "" {
		return "::" + t.list + " (a list is written IN ::name, and there are no casts)"
	}
	return strconv.Quote(strings.ToUpper(t.symbol))
}
