package dialect

import (
	"sort"
	"strings"
	"unicode"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// The parser lacks some of the servers' syntax, so it is given the tokens with those parts respelled. A respelling
// keeps every name, call and subquery in sight, and the servers get the caller's own text.

// respelled is the text that the parser reads.
type respelled struct {
	text string
	// offsets has the place of each token in it.
	offsets []int
}

// tokenAt gives the token that starts at, or holds, an offset.
func (r respelled) tokenAt(offset int) int { return sort.SearchInts(r.offsets, offset+1) - 1 }

// speller holds the spelling of each token. An empty one leaves the token out.
type speller struct {
	tokens    tokens
	spellings []string
	closers   []int
	// types holds those that casts name.
	types sqltext.Set
}

var (
	// freeWords are reserved by the parser, and not by MariaDB or not by either server. Callers often write AS rank.
	freeWords = sqltext.Words(`adddate array cube cume_dist database dense_rank external first_value generated get get_format groups lag
		last_value lateral lead nth_value ntile of option percent_rank qualify rank row schema stored subdate until virtual weight_string window`)
	// parsedAs gives a function of the same syntax. The walker takes a call's name from the caller's token.
	parsedAs = map[string]string{
		"median": "max", "percentile_cont": "max", "percentile_disc": "max", "json_arrayagg": "group_concat", "rollup": "coalesce",
	}
	typeWords = sqltext.Words(`array ascii binary char character charset collate int integer precision set unicode varying`)
)

func respell(ts tokens, closers []int) (respelled, sqltext.Set) {
	s := &speller{tokens: ts, spellings: make([]string, len(ts)), closers: closers, types: sqltext.Set{}}
	for i, t := range ts {
		s.spellings[i] = t.text
	}
	var open []int
	for i, t := range ts {
		switch {
		case s.spellings[i] != t.text:
		case t.word == "(":
			open = append(open, i)
		case t.word == ")":
			open = open[:max(len(open)-1, 0)]
		case len(open) > 0:
			s.respellInCall(i, open[len(open)-1])
			fallthrough
		default:
			s.respellAnywhere(i)
		}
	}
	return s.join(), s.types
}

// replace gives the tokens from first up to end one spelling.
func (s *speller) replace(first, end int, spelling string) {
	clear(s.spellings[first:end])
	s.spellings[first] = spelling
}

func (s *speller) respellAnywhere(i int) {
	ts := s.tokens
	switch t, isCall := ts[i], ts.are(i+1, "("); {
	case t.word == "?":
		s.spellings[i] = "?"
	case t.kind == sqltext.Literal && strings.HasSuffix(t.text, "."): // the parser would take the next word for a name
		s.spellings[i] += "0"
	case t.isString() && ts.at(i-1).isString() && ts.at(i-2).isString(): // joining many takes it quadratic time
		s.spellings[i] = ""
	case t.isString() && ts.at(i-1).isString() && takesOneString(ts.at(i-2)): // it would take the second for an alias
		s.spellings[i] = ""
	case isRowWord(t) && ts.are(i+1, "with", "ties"):
		s.replace(i+1, i+3, "ONLY")
	case freeWords[t.word] && !isCall && !ts.isKeywordAfterAll(i):
		s.spellings[i] = quoteName(t.text)
	case t.kind == sqltext.Word && strings.ContainsFunc(t.text, unicode.IsSpace): // the parser would trim it from a select item's text
		s.spellings[i] = quoteName(t.text)
	case parsedAs[t.word] != "" && isCall && s.closers[i+1] > 0:
		s.spellings[i] = parsedAs[t.word]
		s.respellWithinGroup(s.closers[i+1])
	case t.word == "inner" && ts.are(i-1, "natural"):
		s.spellings[i] = ""
	case t.word == "collate" && ts.at(i+1).isName() && ts.are(i+2, "path") && ts.at(i+3).isString(): // a column of JSON_TABLE
		s.replace(i, i+2, "")
	case t.word == "collate" && ts.at(i+1).kind == sqltext.Word && !ts.are(i+2, "("):
		s.spellings[i+1] = "utf8mb4_bin"
	case t.word == "using" && ts.at(i+1).kind == sqltext.Word && ts.are(i+2, ")"):
		s.spellings[i+1] = "utf8mb4"
	case t.word == "values" && isCall && ts.at(i-1).word != "=":
		for row := i + 1; ts.are(row, "(") && s.closers[row] > 0 && (row == i+1 || ts.are(row-1, ",")); row = s.closers[row] + 2 {
			s.spellings[row-1] += " ROW "
		}
	case t.word == "offset" && ts.at(i+1).kind == sqltext.Literal && ts.at(i-2).word != "limit" && isRowWord(ts.at(i+2)):
		if s.replace(i, i+3, "LIMIT 0"); ts.are(i+3, "fetch") {
			s.spellings[i] = ""
		}
	}
}

// isKeywordAfterAll recognises the clauses that have one of freeWords with no parenthesis after it.
func (ts tokens) isKeywordAfterAll(i int) bool {
	switch ts[i].word {
	case "row":
		return ts.are(i-1, "current") || ts.are(i+1, "only")
	case "window":
		return ts.at(i+1).isName() && ts.are(i+2, "as", "(")
	case "of":
		return ts.are(i-1, "update") || ts.are(i-2, "for", "share") || ts.are(i+1, "timestamp")
	}
	return false
}

// takesOneString recognises the words after which only the servers join strings: N'a' 'b'
func takesOneString(t token) bool {
	return t.word == "n" || t.word == "escape" || strings.HasPrefix(t.word, "_")
}

func isRowWord(t token) bool { return t.word == "row" || t.word == "rows" }

// respellWithinGroup makes f(0.5) WITHIN GROUP (ORDER BY x DESC) one call: f(0.5 + x)
func (s *speller) respellWithinGroup(closer int) {
	if open := closer + 3; s.tokens.are(closer, ")", "within", "group", "(", "order", "by") && s.closers[open] > 0 {
		s.replace(closer, open+3, "+")
		if last := s.closers[open] - 1; s.tokens.are(last, "asc") || s.tokens.are(last, "desc") {
			s.spellings[last] = ""
		}
	}
}

// respellInCall looks at a token that stands directly inside the parenthesis open.
func (s *speller) respellInCall(i, open int) {
	ts, end := s.tokens, s.closers[open]
	switch function := ts.at(open - 1).word; {
	case end == 0:
	case function == "cast" && ts.are(i, "as"), function == "convert" && ts.are(i, ","):
		if s.isType(i+1, end) {
			s.types[ts[i+1].word] = true
			s.replace(i+1, end, "CHAR")
		}
	case (function == "group_concat" || function == "json_arrayagg") && ts.areLimit(i, end):
		s.replace(i, end, "")
	case function == "group_concat" && ts.are(i, "separator") && ts[i+1].kind == sqltext.Literal: // it may be 0x0a
		s.spellings[i+1] = "','"
	}
}

// areLimit reports whether the tokens from i up to end are a LIMIT of plain numbers.
func (ts tokens) areLimit(i, end int) bool {
	hasOffset := i+4 == end && (ts.are(i+2, ",") || ts.are(i+2, "offset"))
	return ts.are(i, "limit") && (i+2 == end || hasOffset) && ts[i+1].kind == sqltext.Literal && ts[end-1].kind == sqltext.Literal
}

// isType recognises a word, its lengths, and a character set or a collation.
func (s *speller) isType(first, end int) bool {
	ts, i := s.tokens, first+1
	if first >= end || ts[first].kind != sqltext.Word {
		return false
	}
	if ts.are(i, "(") {
		for i++; ts.at(i).kind == sqltext.Literal || ts.are(i, ","); {
			i++
		}
		if !ts.are(i, ")") {
			return false
		}
		i++
	}
	for ; i < end; i++ {
		isNamed := ts.are(i-1, "set") || ts.are(i-1, "charset") || ts.are(i-1, "collate")
		if !typeWords[ts[i].word] && (!isNamed || ts[i].kind != sqltext.Word || ts.are(i, "as")) {
			return false
		}
	}
	return i == end
}

// isLooseDot recognises a dot that leaves the word before it a keyword for the servers. To the
// parser any word that touches a dot is a name, but MariaDB reads the table t in FROM.`t`
func (ts tokens) isLooseDot(i int) bool {
	return ts.are(i, ".") && ts.at(i-1).kind == sqltext.Word && (!ts.touch(i+1) || ts[i+1].kind == sqltext.QuotedName)
}

func (s *speller) join() respelled {
	var text strings.Builder
	offsets := make([]int, len(s.tokens))
	for i, t := range s.tokens {
		// The parser cuts a select item's last byte if a keyword follows at once. Two dashes and that space would start a comment.
		isKeyword, isSecondDash := t.kind == sqltext.Word && t.word != "", s.tokens.are(i-1, "-", "-")
		if i > 0 && (!s.tokens.touch(i) || isKeyword || isSecondDash || s.tokens.isLooseDot(i) || s.spellings[i] == "") {
			text.WriteByte(' ')
		}
		offsets[i] = text.Len()
		text.WriteString(s.spellings[i])
	}
	return respelled{text.String(), offsets}
}
