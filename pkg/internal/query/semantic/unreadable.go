package semantic

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Some engines let a column hold a value that cannot be read as its type, such as
// 'n/a' among numbers. A plan takes that value as NULL, and this side query counts such rows.

// typedRead is a column that the query reads as its type. name is how notices call it.
type typedRead struct {
	name    string
	operand operand
}

func (p *planner) addTypedRead(name string, o operand) {
	if !p.isSummarized(o) {
		p.typedReads = append(p.typedReads, typedRead{name, o})
	}
}

// dependsOnType is false for a comparison whose answer no unreadable value can
// make wrong: 'n/a' = 5 is false, whereas 'n/a' > 5 may be true.
func dependsOnType(op operator, t schema.Type) bool {
	equalsNumber := t.Kind.IsNumber() && (op == equal || op == in)
	return op != like && !op.testsNull() && !equalsNumber
}

// unreadableCheck is one count of the side query.
type unreadableCheck struct {
	name string
	kind schema.Kind
	// condition is true in a row whose value is unreadable.
	condition string
}

func (p *Plan) unreadableChecks() (checks []unreadableCheck) {
	w := printer{dialect: p.dialect}
	for _, read := range p.aggregation.typedReads {
		check := unreadableCheck{read.name, read.operand.valueType.Kind, w.unreadable(read.operand)}
		if check.condition != "" && !slices.Contains(checks, check) {
			checks = append(checks, check)
		}
	}
	return checks
}

// unreadable is empty if the engine keeps the operand's values to their type.
func (w printer) unreadable(o operand) string {
	return dialect.TypingOf(w.dialect).Unreadable(w.operand(o), o.valueType)
}

// UnreadableSQL writes a query that counts the unreadable values in the rows
// that no filter rules out. It is empty if there can be none.
func (p *Plan) UnreadableSQL(value func(schema.Value) string) string {
	var counts []string
	for _, check := range p.unreadableChecks() {
		counts = append(counts, "count(CASE WHEN "+check.condition+" THEN 1 END)")
	}
	if counts == nil {
		return ""
	}
	w := printer{dialect: p.dialect, value: value}
	mayHold := func(filter predicate) string {
		if unreadable := w.unreadable(filter.operand); unreadable != "" && dependsOnType(filter.op, filter.operand.valueType) {
			return "(" + unreadable + " OR " + w.predicate(filter) + ")"
		}
		return w.predicate(filter)
	}
	return "SELECT " + strings.Join(counts, ", ") + w.from(&p.aggregation) + w.where(p.aggregation.lookups, p.aggregation.where, mayHold)
}

// UnreadableNotices turns the rows of UnreadableSQL's result into notices.
func (p *Plan) UnreadableNotices(rows []byte) (notices []string, err error) {
	checks := p.unreadableChecks()
	counts, err := decodeCounts(rows, len(checks))
	for i, count := range counts {
		if count > 0 {
			const notice = "In %d of the rows, %s cannot be read as %s and counts as NULL."
			notices = append(notices, fmt.Sprintf(notice, count, checks[i].name, describeKind(checks[i].kind)))
		}
	}
	return notices, err
}

func describeKind(kind schema.Kind) string {
	switch {
	case kind.IsNumber():
		return "a number"
	case kind == schema.Bool:
		return "true or false"
	}
	return "a time"
}

// decodeCounts decodes the one row of a side query.
func decodeCounts(rows []byte, width int) ([]int64, error) {
	var decoded [1][]int64
	if err := json.Unmarshal(rows, &decoded); err != nil {
		return nil, err
	}
	if len(decoded[0]) != width {
		return nil, fmt.Errorf("a side query gave %d counts, not %d", len(decoded[0]), width)
	}
	return decoded[0], nil
}
