package sqltext

import (
	"iter"
	"regexp"
	"strings"
)

// synonyms gives, for Syntax.Synonyms, a standard token that binds and reads its operands in much the same way.
var synonyms = map[string]Token{
	"||": {Word, "or"}, "xor": {Word, "or"}, "&&": {Word, "and"}, "<=>": {Symbol, "<=>"}, "rlike": {Word, "regexp"},
	"div": {Symbol, "/"}, "mod": {Symbol, "%"}, "binary": {Symbol, "~"},
	"distinctrow": {Word, "distinct"}, "straight_join": {Word, "join"}, "separator": {Symbol, ","},
}

var (
	// selectOptions may follow SELECT, and change no result.
	selectOptions = Words(`high_priority straight_join sql_small_result sql_big_result sql_buffer_result sql_cache sql_no_cache
		sql_calc_found_rows`)
	selectWords = Words(`select all distinct`)
	longSymbol  = regexp.MustCompile(`^(\|\||&&|<=>)`)
	plainNumber = regexp.MustCompile(`^([0-9.]+([eE][-+]?[0-9]+)?|0x[0-9A-Fa-f]+|0b[01]+)$`)
)

// StandardTokens gives the tokens that are not blank, and their places, to a reader that knows only
// the clauses that dialects share. It is Tokens but for a syntax with Synonyms. What it gives is not for running.
func (s Syntax) StandardTokens(sql string) iter.Seq2[Span, Token] {
	return func(yield func(Span, Token) bool) {
		offset, done, previous := 0, 0, ""
		for token := range s.Tokens(sql) {
			span := Span{Start: offset, End: offset + len(token.Text)}
			if offset = span.End; token.Kind == Blank || span.Start < done {
				continue
			}
			switch word := Fold(token.Text); {
			case !s.Synonyms, previous == ".":
			case selectOptions[word] && selectWords[previous]:
				continue
			case token.Kind == Literal && (isDigit(word[0]) || word[0] == '.') && !plainNumber.MatchString(word):
				if previous = ""; !yieldDigitName(span.Start, token.Text, yield) {
					return
				}
				continue
			case token.Kind == Symbol:
				if long := longSymbol.FindString(sql[span.Start:min(span.Start+len("<=>"), len(sql))]); long != "" {
					token, span.End = synonyms[long], span.Start+len(long)
				}
			case synonyms[word] != Token{}:
				token = synonyms[word]
			}
			if done, previous = span.End, Fold(token.Text); !yield(span, token) {
				return
			}
		}
	}
}

// yieldDigitName splits a name such as 2fa.2024_total, which Tokens takes for one number.
func yieldDigitName(start int, text string, yield func(Span, Token) bool) bool {
	for i, part := range strings.Split(text, ".") {
		if i > 0 && !yield(Span{Start: start - 1, End: start}, Token{Symbol, "."}) ||
			part != "" && !yield(Span{Start: start, End: start + len(part)}, Token{Word, part}) {
			return false
		}
		start += len(part) + 1
	}
	return true
}
