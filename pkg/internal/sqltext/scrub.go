package sqltext

import (
	"slices"
	"strings"
)

// keywords are the words that are kept in a text that did not parse.
var keywords = strings.Fields(`all alter and as asc avg between by case cast copy count create cross delete desc
	distinct drop else end except exists from full group having in inner insert intersect into is join left like
	limit max min not null offset on or order outer over partition right select set sum table then union update
	using values when where with`)

// Scrub writes sql on one line with no comments, and with ? for each literal.
//
// Values also hide in other places. A quoted name is often a mistaken string,
// so it is kept only if known accepts it in lower case, or an AS declared it.
// In a text that did not parse any word may be part of a broken string, so
// only keywords and known names are kept.
func (s Syntax) Scrub(sql string, parsed bool, known func(name string) bool) string {
	var out strings.Builder
	var aliases []string
	gap, afterAs := false, false
	for t := range s.tokens(sql) {
		if t.kind == blank {
			gap = out.Len() > 0
			continue
		}
		keep := true
		switch t.kind {
		case literal:
			keep = false
		case quotedName:
			if parsed && afterAs {
				aliases = append(aliases, t.text)
			}
			keep = slices.Contains(aliases, t.text) || known(strings.ToLower(strings.Trim(t.text, "\"`[]")))
		case word:
			keep = parsed || known(strings.ToLower(t.text)) || slices.Contains(keywords, strings.ToLower(t.text))
		}
		if gap {
			out.WriteByte(' ')
		}
		if keep {
			out.WriteString(t.text)
		} else {
			out.WriteByte('?')
		}
		gap, afterAs = false, t.kind == word && strings.EqualFold(t.text, "as")
	}
	return out.String()
}
