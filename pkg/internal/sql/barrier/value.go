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
	size      size
	// isNumberToo is described at Optimizer.BooleansAreNumbers.
	isNumberToo bool
	// literal is nil unless the expression is one.
	literal *dialect.Expr
}

// size bounds an exact number on an engine that has 38 digits for it. With a factor below 10 and six decimals
// at most, a sum of short numbers needs over 10^11 rows to overflow, which no query lasts for.
type size uint8

const (
	// short is as Optimizer.IsShortNumber has it. The zero value is any size.
	short size = iota + 1
	// total is a sum or an average of short numbers, and scaledTotal its product with a smallFactor.
	total
	scaledTotal
)

var (
	boolean     = value{kind: schema.Bool}
	exactNumber = value{kind: schema.Decimal}
	fewDecimals = regexp.MustCompile(`^-?[0-9]+(\.[0-9]{1,4})?$`)
	smallFactor = regexp.MustCompile(`^[0-9](\.[0-9]{1,2})?$`)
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
		if fewDecimals.MatchString(e.Value.Text) {
			v.size = short
		}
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

// scalesTotal recognises a product such as 0.2 * avg(n).
func scalesTotal(factor, other value) bool {
	return other.size == total && factor.size == short && factor.literal != nil && smallFactor.MatchString(factor.literal.Value.Text)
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
	// A total would be given as many decimals as the other has.
	hasTotal := slices.ContainsFunc(values, func(v value) bool { return v.size >= total })
	if hasTotal && !all(values, func(v value) bool { return v.size >= short }) {
		return false
	}
	return target.kind != schema.Other && all(values, func(v value) bool { return v.convertsSafely(target) })
}

func (v value) convertsSafely(target value) bool {
	switch {
	case v.literal == nil:
		// Two columns must agree in collation too.
		return v.kind == target.kind && v.collation == target.collation
	case v.kind == target.kind:
		return true
	case v.kind == schema.Decimal:
		return target.kind == schema.Float || target.isNumberToo
	case v.kind == schema.Date:
		return target.kind.IsCalendar()
	default:
		// A string takes the column's type: day = '2026-01-01'
		return v.kind == schema.Text && !v.literal.KnownValid && parsesAs(v.literal.Value.Text, target.kind)
	}
}
