package barrier

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// copyTests repeats inside a barrier each conjunct of WHERE that compares a raw
// column with literals. Outer joins do no harm: such a test is never true of
// NULL, so the caller's own drops each row that loses its partner by it.
func (p *planner) copyTests(l *level) {
	for _, test := range l.Where {
		if test.Op != dialect.Compare && test.Op != dialect.Like || test.SQL == "" {
			continue
		}
		at := slices.IndexFunc(test.Args, func(arg dialect.Expr) bool { return arg.Op != dialect.Literal })
		if at < 0 || test.Args[at].Op != dialect.Column || at > 0 && (test.SQL == "IN" || test.SQL == "BETWEEN") {
			continue
		}
		matches, _ := l.own(test.Args[at])
		if len(matches) != 1 || matches[0].source.Windows {
			continue
		}
		sql, span := testSQL(test, at, matches[0].Raw), matches[0].source.span
		if decision := p.decisions[span]; sql != "" && !decision.Omit && (&proof{planner: p}).test(l, test) {
			decision.Tests = append(decision.Tests, sql)
			p.decisions[span] = decision
		}
	}
}

// testSQL writes a test with column in the place of one operand. It gives ""
// unless all the others are literals.
func testSQL(test dialect.Expr, at int, column string) string {
	operands := make([]string, len(test.Args))
	for i, arg := range test.Args {
		if i != at && arg.Op != dialect.Literal {
			return ""
		}
		operands[i] = arg.SQL
	}
	operands[at] = column
	switch test.SQL {
	case "IN":
		return column + " IN (" + strings.Join(operands[1:], ", ") + ")"
	case "BETWEEN":
		return column + " BETWEEN " + operands[1] + " AND " + operands[2]
	default:
		return operands[0] + " " + test.SQL + " " + operands[1]
	}
}
