package barrier

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// pushDownPredicates copies inside the barrier each conjunct of WHERE that compares a stored column
// with literals and cannot fail, also through subqueries that pass the column on. The caller's own predicate stays where it is.
//
// That is right under an outer join too. A row of a that loses its partner gets NULL for b.id. Such a predicate
// is never true of NULL, so the caller's own drops the row:
//
//	SELECT 1 FROM t a LEFT JOIN t b ON a.id = 1 / b.n WHERE b.id = 5
func (p *planner) pushDownPredicates(l *level) {
	for _, predicate := range l.Where {
		at, ok := comparedColumn(predicate)
		if !ok {
			continue
		}
		matches, _ := l.lookUp(predicate.Args[at])
		if len(matches) != 1 {
			continue
		}
		column, proof := matches[0].passedThrough(), proof{planner: p}
		if column.origin != nil && column.StoredSQL != "" && proof.predicateCannotFail(l, predicate) {
			decision := column.origin.decision
			decision.Predicates = append(decision.Predicates, predicateSQL(predicate, at, column.StoredSQL))
			if (predicate.SQL == "=" || predicate.SQL == "IN") && slices.Contains(column.origin.KeyColumns, column.StoredSQL) {
				decision.isLookup = true
			}
		}
	}
}

// comparedColumn finds the column among the operands of a predicate that compares
// one column with literals and is never true of NULL, such as 5 < id or id IN (1, 2).
func comparedColumn(predicate dialect.Expr) (at int, ok bool) {
	if predicate.Op != dialect.Compare && predicate.Op != dialect.Like || predicate.SQL == "" {
		return 0, false
	}
	notLiteral := func(arg dialect.Expr) bool { return arg.Op != dialect.Literal }
	at = slices.IndexFunc(predicate.Args, notLiteral)
	if at < 0 || predicate.Args[at].Op != dialect.Column || slices.ContainsFunc(predicate.Args[at+1:], notLiteral) {
		return 0, false
	}
	// 5 IN (id, 5) is true of NULL.
	return at, at == 0 || predicate.SQL != "IN" && predicate.SQL != "BETWEEN"
}

// predicateSQL writes a predicate with column in the place of the operand at.
func predicateSQL(predicate dialect.Expr, at int, column string) string {
	operands := make([]string, len(predicate.Args))
	for i, arg := range predicate.Args {
		operands[i] = arg.SQL
	}
	operands[at] = column
	switch predicate.SQL {
	case "IN":
		return column + " IN (" + strings.Join(operands[1:], ", ") + ")"
	case "BETWEEN":
		return column + " BETWEEN " + operands[1] + " AND " + operands[2]
	default:
		return operands[0] + " " + predicate.SQL + " " + operands[1]
	}
}
