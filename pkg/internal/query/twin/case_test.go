package twin

import (
	"regexp"
	"strings"
)

// picksAmongEquals matches SQL that shows one of several equal values, or sorts them.
var picksAmongEquals = regexp.MustCompile(`GROUP BY|ORDER BY|DISTINCT|UNION|INTERSECT|EXCEPT|min\(|max\(`)

// leavesSpellingOpen reports, and counts, that replies differ only in whether a group of Ann and ANN is shown as
// the one or the other. Where case is ignored, SQL leaves that open, as it does the order of rows.
func (t servedWorld) leavesSpellingOpen(q question, agreeInLowerCase func() bool) bool {
	isOpen := t.ignoresCase && (q.SQL == "" || picksAmongEquals.MatchString(q.SQL)) && agreeInLowerCase()
	if isOpen {
		t.outcomes.openSpellings++
	}
	return isOpen
}

func (q question) inLowerCase(r reply) reply {
	if lower := strings.ToLower(strings.Join(r.rows, "\n")); len(r.rows) > 0 {
		r.rows = strings.Split(lower, "\n")
	}
	return r.normalized(q.Ordered)
}
