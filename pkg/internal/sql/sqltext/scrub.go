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
	for t := range s.Tokens(sql) {
		if t.Kind == Blank {
			gap = out.Len() > 0
			continue
		}
		keep := true
		switch t.Kind {
		case Literal:
			keep = false
		case QuotedName:
			if parsed && afterAs {
				aliases = append(aliases, t.Text)
			}
			keep = slices.Contains(aliases, t.Text) || known(strings.ToLower(strings.Trim(t.Text, "\"`[]")))
		case Word:
			keep = parsed || known(strings.ToLower(t.Text)) || slices.Contains(keywords, strings.ToLower(t.Text))
		}
		if gap {
			out.WriteByte(' ')
		}
		if keep {
			out.WriteString(t.Text)
		} else {
			out.WriteByte('?')
		}
		gap, afterAs = false, t.Kind == Word && strings.EqualFold(t.Text, "as")
	}
	return out.String()
}
