package twin

import (
	"fmt"
	"slices"
	"time"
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
	// amount is a number that may have a fraction, and headcount a summary's people.
	amount
	headcount
	boolean
	// opaque is read only by name, since its type changes.
	opaque
	// moment is only that of a saved query's parameter.
	moment
)

var (
	kinds    = []kind{integer, integer, positive, code, text, text, price, day, amount}
	keyKinds = []kind{integer, integer, positive, positive, code, text, amount}
)

type column struct {
	sql  string
	kind kind
	// mask is as a configuration spells it. Only a dataset's own column has one.
	mask string
	// samples are values behind the rows that the role sees.
	samples []string
	looksUp bool
	// computed is set if it is an expression, which may fail on a hidden row.
	computed bool
}

func (c column) isMasked() bool { return c.mask != "" && c.mask != clearMask.config }

// relation is a dataset as the role has it.
type relation struct {
	name string
	// lacks holds columns that are hidden, lost or undeclared.
	columns, lacks []column
	// idsByMail is keyed by the raw value.
	idsByMail map[string][]string
	// isDerived is set for a view or sql, and isChained if the row filter has a subquery.
	isDerived, isChained bool
}

// trapTests are true only of values that the role cannot see. No literal elsewhere is such a value.
var trapTests = map[kind]string{
	positive: " = 0", code: " = '" + planted + "'", text: " LIKE '%TRAP%'", price: " = 3.33", amount: " = 3",
	day: " BETWEEN '2026-02-26' AND '2026-02-27'", headcount: " = 2",
}

func (c column) trapTest() string {
	if c.kind == boolean && !slices.Contains(c.samples, "true") {
		return " IS TRUE" // of a pool that is too small to show
	}
	return trapTests[c.kind]
}

// sample gives a literal that is one of a column's samples, if they are of its kind.
func (w *queryWriter) sample(c column) string {
	if c.samples == nil || c.mask == pseudonymMask.config {
		return w.literal(c.kind)
	}
	switch value := pick(w.literals, c.samples...); c.kind {
	case day:
		return quote(value[:len(time.DateOnly)])
	case text, code:
		return quote(value)
	default:
		return value
	}
}

func samplesOf(rows []row, column string) (samples []string) {
	for _, r := range rows {
		if value, stored := r[column]; stored && value != null {
			samples = append(samples, value)
		}
	}
	return samples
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
		return w.read(pick(w.generator, from...))
	case k == day:
		return fmt.Sprintf(w.dateLiteral, "'2026-02-14'")
	case k == text || k == code:
		return "CAST(" + w.literal(k) + " AS TEXT)"
	default:
		return "(0 + " + w.literal(k) + ")"
	}
}

func (w *queryWriter) read(c column) string {
	w.readsMask = w.readsMask || c.isMasked()
	// A parameter could make this a lookup, whose answer the role's view does not hold.
	w.probing = w.probing || w.usesParameters && c.looksUp
	return c.sql
}

// anyColumn gives a column of the innermost query that passes a test, if there is one.
func (w *queryWriter) anyColumn(s scope, passes func(column) bool) (column, bool) {
	from := slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool { return c.kind == opaque || !passes(c) })
	if len(from) == 0 {
		return column{}, false
	}
	return pick(w.generator, from...), true
}

// kindIn gives a kind that the innermost query mostly has a column of.
func (w *queryWriter) kindIn(s scope) kind {
	if c, ok := w.anyColumn(s, func(column) bool { return true }); ok && !w.oneIn(8) {
		return c.kind
	}
	return pick(w.generator, kinds...)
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

// useFailingExpression says when to write an expression that fails on hidden values. They are
// rare, so that one must often be noticed on its own.
func (w *queryWriter) useFailingExpression() bool { return !w.plain && w.oneIn(4) }

func (w *queryWriter) failingExpression(s scope) string {
	w.hasTrap = true
	hasPositive := slices.ContainsFunc(s.columns, func(c column) bool { return c.kind == positive })
	if c, ok := w.anyColumn(s, func(c column) bool { return c.trapTest() != "" }); ok && (!hasPositive || w.oneIn(3)) {
		return "(" + overflowsAtZero("CASE WHEN "+w.read(c)+c.trapTest()+" THEN 0 ELSE 1 END") + ")"
	}
	n := w.column(s, positive)
	return pick(w.generator,
		"("+overflowsAtZero(n)+")",
		"("+overflowsAtZero(n)+")",
		w.asInteger(w.column(s, code)),
		fmt.Sprintf(anyOf(w.generator, w.failsAtZero...), n),
		fmt.Sprintf(anyOf(w.generator, w.failingCalls...), n, w.column(s, code)),
	)
}

func (w *queryWriter) operator() string {
	return pick(w.generator, " = ", " = ", " <> ", " < ", " >= ", " > ")
}

func (w *queryWriter) comparison(s scope) string {
	k := w.kindIn(s)
	if k == boolean {
		return pick(w.generator, "", "NOT ") + w.column(s, k)
	}
	left, not := w.value(s, k), pick(w.generator, "", "", " NOT")
	switch w.upTo(9) {
	case 0:
		return left + w.operator() + w.value(s, k)
	case 1:
		return left + not + " IN (" + w.comparands(k) + ")"
	case 2:
		return left + not + " BETWEEN " + w.literal(k) + " AND " + w.literal(k)
	case 3:
		return left + " IS" + not + " NULL"
	case 4:
		return w.value(s, text) + not + " LIKE " + w.pattern()
	case 5:
		return w.comparand(k) + w.operator() + left
	default:
		return left + w.operator() + w.comparand(k)
	}
}

func (w *queryWriter) predicate(s scope) string {
	switch choice := w.upTo(12); {
	case w.useFailingExpression():
		if w.oneIn(6) {
			// Only a hidden row makes the subquery return two rows.
			return "(SELECT k FROM (SELECT 0 AS k UNION ALL SELECT 0) z WHERE k = " + w.column(s, positive) + ") IS NULL"
		}
		if w.oneIn(6) {
			return "100.0 / (" + w.column(s, amount) + " - 3) > 1"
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
		return fmt.Sprintf(w.countWhere, w.comparison(s))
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
	order := ""
	if w.oneIn(2) {
		order = " ORDER BY " + w.value(s, integer)
	}
	return call + " OVER (PARTITION BY " + w.value(s, text) + order + ")"
}
