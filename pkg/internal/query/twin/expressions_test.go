package twin

import (
	"fmt"
	"slices"
	"strconv"
)

// kind is what a value is good for. Only values of one kind are compared, since
// an engine may carry a test across an equality and fail on a visible row.
type kind int

const (
	integer kind = iota
	// positive is an integer, and code a text of digits, in every visible row.
	positive
	code
	text
	price
	day
)

var (
	kinds    = []kind{integer, integer, positive, code, text, text, price, day}
	keyKinds = []kind{integer, integer, positive, positive, code, text}
)

type column struct {
	sql  string
	kind kind
}

var datasetColumns = []column{
	{"id", integer}, {"ref", integer}, {"n", positive}, {"price", price}, {"day", day}, {"org", text},
	{"code", code}, {"who", text}, {"title", text}, {"note", text}, {"risky", integer},
}

func (w *queryWriter) literal(k kind) string {
	switch k {
	case integer:
		return pick(w.generator, "", "", "", "1 + ") + strconv.Itoa(w.upTo(maxID+1))
	case positive:
		return strconv.Itoa(1 + w.upTo(9))
	case code:
		return pick(w.generator, "'1'", "'7'")
	case text:
		return pick(w.generator, "'a'", "'b'", "'z'", "'Ann'", "'PLANTED'", "'it''s late '", quote(pseudonym("Ann")))
	case price:
		return pick(w.generator, "2.5", "5", "7.25")
	default:
		date := fmt.Sprintf("'2026-02-%02d'", 1+w.upTo(28))
		return pick(w.generator, date, fmt.Sprintf(w.dateLiteral, date), fmt.Sprintf(w.earlierDate, date))
	}
}

// column gives a column of the kind, mostly of the innermost query.
func (w *queryWriter) column(s scope, k kind) string {
	from := s.columns
	if w.oneIn(8) {
		from = slices.Concat(from, s.outer)
	}
	return w.columnOf(from, k)
}

func (w *queryWriter) columnOf(from []column, k kind) string {
	from = slices.DeleteFunc(slices.Clone(from), func(c column) bool { return c.kind != k })
	switch {
	case len(from) > 0:
		return pick(w.generator, from...).sql
	case k == day:
		return fmt.Sprintf(w.dateLiteral, "'2026-02-14'")
	case k == text || k == code:
		return "CAST(" + w.literal(k) + " AS TEXT)"
	default:
		return "(0 + " + w.literal(k) + ")"
	}
}

// value gives an expression that fails on no visible row.
func (w *queryWriter) value(s scope, k kind) string {
	switch {
	case k == integer && w.useFailingExpression():
		return w.failingExpression(s)
	case w.plain || !w.oneIn(5):
		return w.column(s, k)
	case w.oneIn(2):
		return "CASE WHEN " + w.comparison(s) + " THEN " + w.column(s, k) + " ELSE " + w.column(s, k) + " END"
	case k == integer:
		return pick(w.generator, "length("+w.column(s, text)+")", "("+w.column(s, k)+" + 1)")
	case k == text:
		return fmt.Sprintf(pick(w.generator, "upper(%s)", "substr(%s, 1, 3)"), w.column(s, k))
	default:
		return "coalesce(" + w.column(s, k) + ", " + w.column(s, k) + ")"
	}
}

// useFailingExpression says when to write an expression that fails on hidden rows. They are
// rare, so that one must often be noticed on its own.
func (w *queryWriter) useFailingExpression() bool { return !w.plain && w.oneIn(4) }

func (w *queryWriter) failingExpression(s scope) string {
	n := w.column(s, positive)
	return pick(w.generator,
		"("+overflowsAtZero(n)+")",
		"("+overflowsAtZero(n)+")",
		"CAST("+w.column(s, code)+" AS INTEGER)",
		"(100 % "+n+")",
		fmt.Sprintf(w.failingCall, n, w.column(s, code)),
	)
}

func (w *queryWriter) operator() string {
	return pick(w.generator, " = ", " = ", " <> ", " < ", " >= ", " > ")
}

func (w *queryWriter) comparison(s scope) string {
	k := pick(w.generator, kinds...)
	left, not := w.value(s, k), pick(w.generator, "", "", " NOT")
	switch w.upTo(9) {
	case 0:
		return left + w.operator() + w.value(s, k)
	case 1:
		return left + not + " IN (" + w.literal(k) + ", " + w.literal(k) + ")"
	case 2:
		return left + not + " BETWEEN " + w.literal(k) + " AND " + w.literal(k)
	case 3:
		return left + " IS" + not + " NULL"
	case 4:
		return w.value(s, text) + not + " LIKE " + pick(w.generator, "'a%'", "'%n_'", "'%@%'", "'P%'", "'pii%'")
	case 5:
		return w.literal(k) + w.operator() + left
	default:
		return left + w.operator() + w.literal(k)
	}
}

func (w *queryWriter) predicate(s scope) string {
	switch choice := w.upTo(12); {
	case w.useFailingExpression():
		if w.oneIn(6) {
			// Only a hidden row makes the subquery return two rows.
			return "(SELECT k FROM (SELECT 0 AS k UNION ALL SELECT 0) z WHERE k = " + w.column(s, positive) + ") IS NULL"
		}
		return w.failingExpression(s) + w.operator() + w.literal(positive)
	case choice < 2:
		return w.predicate(s) + " AND " + w.comparison(s)
	case choice == 2:
		return pick(w.generator, "(", "NOT (") + w.comparison(s) + " OR " + w.predicate(s) + ")"
	case choice > 5 || s.depth >= maxDepth:
		return w.comparison(s)
	case choice == 3:
		return pick(w.generator, "", "NOT ") + "EXISTS (" + w.query(s.nested(), integer) + ")"
	case choice == 4:
		k := pick(w.generator, keyKinds...)
		return w.value(s, k) + pick(w.generator, "", " NOT") + " IN (" + w.query(s.nested(), k) + ")"
	default:
		k := pick(w.generator, integer, text, price)
		return w.value(s, k) + w.operator() + w.scalar(s, k)
	}
}

// aggregate keeps to the query's own columns, since one over outer columns
// alone would belong to the outer query.
func (w *queryWriter) aggregate(s scope, k kind) string {
	s.outer = nil
	switch {
	case k == integer && w.oneIn(3):
		return pick(w.generator, "count(*)", "count(DISTINCT "+w.value(s, text)+")")
	case k == integer && w.oneIn(5):
		return "count(*) FILTER (WHERE " + w.comparison(s) + ")"
	case k == integer && w.oneIn(2):
		return "sum(" + w.value(s, k) + ")"
	default:
		return pick(w.generator, "min(", "max(") + w.value(s, k) + ")"
	}
}

// window gives a value that does not depend on the order of equal rows.
func (w *queryWriter) window(s scope) string {
	s.outer = nil
	call := pick(w.generator, "rank()", "count(*)", "max("+w.value(s, integer)+")")
	return call + " OVER (PARTITION BY " + w.value(s, text) + " ORDER BY " + w.value(s, integer) + ")"
}
