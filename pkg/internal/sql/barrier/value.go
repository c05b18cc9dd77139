package barrier

import (
	"regexp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// value describes the result of an expression that cannot fail.
type value struct {
	// kind is Decimal for every exact number, and Other for a value that is
	// safe to compute but not to compare.
	kind      schema.Kind
	collation string
	// literal is nil unless the expression is one.
	literal *dialect.Expr
}

var (
	boolean     = value{kind: schema.Bool}
	exactNumber = value{kind: schema.Decimal}
	// shortNumber fits a 38-digit decimal together with any ordinary number.
	shortNumber = regexp.MustCompile(`^-?[0-9]{1,18}(\.[0-9]{1,12})?$`)
)

// asColumn describes v as a subquery's result.
func (v value) asColumn() value {
	if v.literal != nil && v.kind == schema.Text {
		// A string no longer takes the type of what it meets: day IN (SELECT '2026-01-01' FROM t)
		v.kind = schema.Other
	}
	v.literal = nil
	return v
}

// maxPatternBytes is far below any engine's limit on a LIKE pattern.
const maxPatternBytes = 1000

// comparisonKind counts integers and decimals as one kind.
func comparisonKind(kind schema.Kind) schema.Kind {
	if kind == schema.Integer {
		return schema.Decimal
	}
	return kind
}

// literalValue reports whether a literal is valid for its type, which DATE '2026-02-30' is not.
func literalValue(e dialect.Expr) (value, bool) {
	v := value{kind: comparisonKind(e.Value.Type.Kind), literal: &e}
	switch {
	case e.KnownValid || v.kind == schema.Text:
		return v, true
	case v.kind == schema.Decimal:
		return v, shortNumber.MatchString(e.Value.Text)
	default:
		return v, parsesAs(e.Value.Text, v.kind)
	}
}

// parsesAs reports whether every engine reads text as a value of the kind.
func parsesAs(text string, kind schema.Kind) bool {
	if kind == schema.Instant && parsesAs(text, schema.Timestamp) || kind == schema.Timestamp && parsesAs(text, schema.Date) {
		return true
	}
	parsed, err := schema.Parse(text, schema.Type{Kind: kind})
	return err == nil && parsed.Text == text && (kind.IsCalendar() || kind == schema.UUID || kind == schema.Bool)
}

// isDecimalLiteral recognises a number that is written with a point, such as 0.2.
func isDecimalLiteral(v value) bool {
	return v.literal != nil && !v.literal.KnownValid && v.literal.Value.Type.Kind == schema.Decimal
}

// isSafePattern wants a short literal with no backslash, since an engine may fail on one at the end: LIKE 'a\'
func isSafePattern(v value) bool {
	return v.kind == schema.Text && v.literal != nil && !v.literal.KnownValid &&
		len(v.literal.Value.Text) <= maxPatternBytes && !strings.Contains(v.literal.Value.Text, `\`)
}

// compareSafely reports whether values compare with no conversion that can fail, as title = 5 needs.
// They take the type of the first that is not a literal.
func compareSafely(values []value) bool {
	target := values[max(0, slices.IndexFunc(values, func(v value) bool { return v.literal == nil }))]
	return target.kind != schema.Other && all(values, func(v value) bool { return v.convertsSafely(target) })
}

func (v value) convertsSafely(target value) bool {
	switch {
	case v.literal == nil:
		// Two columns must agree in collation too.
		return v == target
	case v.kind == target.kind:
		return true
	case v.kind == schema.Decimal:
		return target.kind == schema.Float
	case v.kind == schema.Date:
		return target.kind.IsCalendar()
	default:
		// A string takes the column's type: day = '2026-01-01'
		return v.kind == schema.Text && !v.literal.KnownValid && parsesAs(v.literal.Value.Text, target.kind)
	}
}
