package twin

import (
	"fmt"
	"strconv"
	"strings"
)

// A writer draws the form of a query from its generator, and the values of its literals from literals.
// So one seed for the first and another for the second give the same shape again.

func (w *queryWriter) literal(k kind) string {
	if w.usesParameters && !w.oneIn(3) {
		return w.newParameter(k)
	}
	switch d := w.literals; k {
	case integer:
		if !w.plain && w.oneIn(4) {
			return "1 + " + strconv.Itoa(d.upTo(maxID+1))
		}
		return strconv.Itoa(d.upTo(maxID + 1))
	case positive:
		return strconv.Itoa(1 + d.upTo(9))
	case code:
		return pick(d, "'1'", "'7'")
	case text:
		return pick(d, "'a'", "'b'", "'z'", "'Ann'", "'PLANTED'", "'it''s late '", quote(pseudonym("Ann")),
			"'An***'", "'***a'", "'***'", "'example.com'", "'hello [email]'")
	case price:
		return pick(d, "2.5", "5", "7.25", "0", "0.3", "-2.5")
	case amount:
		return pick(d, "0", "0", "5", "7", "10", "10", "14", "20", "-10")
	case headcount:
		return strconv.Itoa(3 + d.upTo(5))
	case boolean:
		return pick(d, "TRUE", "FALSE")
	default:
		date := pick(d, fmt.Sprintf("'2026-02-%02d'", 1+d.upTo(20)), pick(d, "'2026-01-01'", "'2026-02-01'"))
		return fmt.Sprintf(pick(w.generator, "%s", w.dateLiteral, w.earlierDate), date)
	}
}

var (
	// oddNumbers and oddTexts are of other types and sizes than most, but compare without an error.
	oddNumbers = []string{"2.5", "7.0", "007", "-1", "40000", "2147483648", "-2147483649", "9223372036854775807", "1e1", null}
	oddTexts   = []string{"''", "'7'", "'$1'", "'?'", "'a'' OR ''1'", `'a\'`, "'-- x'", "'Zoë'", quote(strings.Repeat("long", 300)), null}
	// misfits fail on some engine when they meet a column, or else a row: and so must not meet a hidden one.
	misfits = []string{"'x'", "'7'", "7", "'2.5'", "''", "'2026-02-30'", "'2026-02-10'", "'2026-2-3'", "TRUE", "'99999999999'",
		"99999999999999999999999999999999999999", "0.0000000000000000000000000000000000001"}
)

// comparand is a literal that only a comparison reads.
func (w *queryWriter) comparand(k kind) string {
	literal := w.literal(k)
	switch {
	case w.usesParameters || !w.literals.oneIn(16):
	case k == text || k == code:
		return pick(w.literals, oddTexts...)
	case k != day && k != boolean:
		return pick(w.literals, oddNumbers...)
	}
	return literal
}

// comparands writes a list, whose length mostly stays with the shape.
func (w *queryWriter) comparands(k kind) string {
	list := []string{w.comparand(k), w.comparand(k)}
	if !w.usesParameters && w.literals.oneIn(8) {
		list = append(list, list[0], list[1], list[0])[:1+w.literals.upTo(5)]
	}
	return strings.Join(list, ", ")
}

func (w *queryWriter) pattern() string {
	return pick(w.literals, "'a%'", "'%n_'", "'%@%'", "'P%'", "'pii%'", "'%*%'", "'%'", "'A%'")
}

// lookupQuestion finds one row by its key, and tests it with a literal that may fail. The error tells whether the row is there.
func (w *queryWriter) lookupQuestion() question {
	w.plain = true
	name := pick(w.generator, datasetNames...)
	c, _ := w.anyColumn(scope{columns: w.relation(name).columns}, func(c column) bool { return isSafe(c) && c.sql != "id" })
	test, literal, misfit := w.operator(), w.literal(c.kind), pick(w.literals, misfits...)
	switch {
	case c.kind == text && w.oneIn(2):
		test, literal, misfit = " LIKE ", w.pattern(), pick(w.literals, `'%\'`, `'A\'`, `'_\'`, `'T_\'`, `'%TRA\'`)
	case c.kind == day:
		form := pick(w.generator, "%s", w.dateLiteral)
		literal = fmt.Sprintf(form, fmt.Sprintf("'2026-02-%02d'", 1+w.literals.upTo(20)))
		misfit = fmt.Sprintf(form, pick(w.literals, "'2026-02-30'", "'2026-13-01'", "'x'", "'2026-2-3'", "'2026-02-10 12:00:00'"))
	}
	if w.literals.oneIn(4) {
		literal = misfit
	}
	key := strconv.Itoa(1 + w.literals.upTo(maxID))
	test = c.sql + test + literal
	return question{SQL: "SELECT id, " + c.sql + " FROM " + name + " WHERE id = " + key + " AND " + test,
		OnEveryRow: "SELECT " + test + " FROM " + name}
}
