package condition

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is a piece of a condition, read by the rules of standard SQL. The grammar is
// another dialect's. It sees only the symbol, so it cannot misread a name or a literal.
type token struct {
	// symbol is a keyword or punctuation. It is empty for an operand or a list.
	symbol  string
	operand Operand
	// list is the name in ::name.
	list string
	// at counts characters from 1.
	at int
}

var (
	numberPattern    = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?`)
	decimalPattern   = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
	attributePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// IsAttributeName reports whether a condition can name an attribute so.
func IsAttributeName(name string) bool { return attributePattern.MatchString(name) }

func scan(text string) ([]token, error) {
	var tokens []token
	for at := 1; text != ""; {
		first, size := utf8.DecodeRuneInString(text)
		if !unicode.IsSpace(first) {
			next, length, err := scanToken(text, first)
			if err != nil {
				return nil, fmt.Errorf("at character %d: %w", at, err)
			}
			next.at, size = at, length
			tokens = append(tokens, next)
		}
		at += utf8.RuneCountInString(text[:size])
		text = text[size:]
	}
	return tokens, nil
}

// scanToken reads the token that text starts with, and returns its length.
func scanToken(text string, first rune) (token, int, error) {
	switch {
	case first == '\'' || first == '"':
		return scanQuoted(text)
	case first == ':':
		return scanAttribute(text)
	case first == '_' || unicode.IsLetter(first):
		return scanWord(text)
	case strings.HasPrefix(text, "--") || strings.HasPrefix(text, "/*"):
		return token{}, 0, unsupported("a comment")
	case first == '.' && !numberPattern.MatchString(text):
		return token{}, 0, unsupported("a qualified name")
	case strings.ContainsRune("`‘’“”", first):
		return token{}, 0, unsupported(fmt.Sprintf(`the quote %c (write 'text' and "column")`, first))
	}
	if number := numberPattern.FindString(text); number != "" {
		return scanNumber(number, text[len(number):])
	}
	if !strings.HasPrefix(text, "<=>") {
		for _, symbol := range []string{"<>", "!=", "<=", ">=", "=", "<", ">", "(", ")", ","} {
			if strings.HasPrefix(text, symbol) {
				return token{symbol: symbol}, len(symbol), nil
			}
		}
	}
	operator := text[:len(text)-len(strings.TrimLeft(text, "|&<=>"))]
	if operator == "" {
		operator = string(first)
	}
	return token{}, 0, unsupported(fmt.Sprintf("%q", operator))
}

func scanQuoted(text string) (token, int, error) {
	quote := text[:1]
	end := 1
	for {
		next := strings.Index(text[end:], quote)
		if next < 0 {
			return token{}, 0, fmt.Errorf("the quote %s is never closed; double it to write one inside", quote)
		}
		end += next + 1
		if !strings.HasPrefix(text[end:], quote) {
			break
		}
		end++
	}
	content := strings.ReplaceAll(text[1:end-1], quote+quote, quote)
	switch {
	case quote == "'":
		return token{operand: Literal{String, content}}, end, nil
	case content == "":
		return token{}, 0, errors.New(`"" is an empty column name; empty text is ''`)
	}
	return token{operand: Column{content}}, end, nil
}

func scanAttribute(text string) (token, int, error) {
	rest, isList := strings.CutPrefix(text[1:], ":")
	name := leadingWord(rest)
	if !IsAttributeName(name) {
		return token{}, 0, errors.New("an attribute is :name or ::name, in ASCII letters, digits and _")
	}
	if isList {
		return token{list: name}, len(name) + 2, nil
	}
	return token{operand: Attribute{name}}, len(name) + 1, nil
}

func scanWord(text string) (token, int, error) {
	word := leadingWord(text)
	// Unicode folding would turn a name such as İN into a keyword.
	lower := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, word)
	switch lower {
	case "and", "or", "not", "in", "between", "like", "is", "null", "select", "from", "where":
		return token{symbol: lower}, len(word), nil
	case "true", "false":
		return token{operand: Literal{Boolean, lower}}, len(word), nil
	case "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp",
		"current_user", "current_role", "session_user", "case", "distinct", "exists":
		return token{}, 0, unsupported(strings.ToUpper(word))
	}
	return token{operand: Column{word}}, len(word), nil
}

func scanNumber(number, rest string) (token, int, error) {
	if leadingWord(rest) != "" || strings.HasPrefix(rest, ".") {
		return token{}, 0, unsupported("a number that is not decimal")
	}
	text := number
	if !decimalPattern.MatchString(number) {
		value, ok := new(big.Rat).SetString(number)
		if !ok {
			return token{}, 0, unsupported("this number")
		}
		digits, _ := value.FloatPrec()
		text = value.FloatString(digits)
	}
	return token{operand: Literal{Number, text}}, len(number), nil
}

func leadingWord(text string) string {
	rest := strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	})
	return text[:len(text)-len(rest)]
}
