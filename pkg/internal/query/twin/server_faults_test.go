package twin

import (
	"slices"
	"strings"
)

// excuse reports whether two replies to a question differ only by a known fault of the server, or in what its SQL leaves open.
type excuse func(q question, a, b reply) bool

func (e testEngine) isExcused(q question, a, b reply) bool {
	return slices.ContainsFunc(e.excuses, func(excuses excuse) bool { return excuses(q, a, b) })
}

// losesAStarredTable is for MariaDB. With derived_merge=off it cannot execute this once it is prepared, whatever the rows:
//
//	SELECT (SELECT sign(t.n)) FROM (SELECT * FROM a) t
func losesAStarredTable(q question, gateway, direct reply) bool {
	isOwnAnswer := direct.refusal == "" && direct.fields["row_count"] == ""
	return isOwnAnswer && q.isKeyed && strings.Contains(q.SQL, "(SELECT * FROM") && strings.Contains(gateway.refusal, "not in scope")
}
