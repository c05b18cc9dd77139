package barrier

import (
	"regexp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// proof shows that expressions cannot fail, whatever the rows hold. That goes
// for an error which has nothing to do with the row, too: an engine raises it
// only on meeting a row.
type proof struct {
	*planner
	// sources gathers the references of the levels that it has covered.
	sources []source
}

// value is the result of an expression that cannot fail.
type value struct {
	// kind is Decimal for every exact number, and Other for a value that is
	// safe to compute but not to compare.
	kind      schema.Kind
	collation string
	literal   *dialect.Expr
}

var (
	truth  = value{kind: schema.Bool}
	number = value{kind: schema.Decimal}
	// shortNumber fits a 38-digit decimal together with any ordinary number.
	shortNumber = regexp.MustCompile(`^-?[0-9]{1,18}(\.[0-9]{1,12})?$`)
)

// maxPatternBytes is far below any engine's limit on a LIKE pattern.
const maxPatternBytes = 1000

// tests covers all of a level that the planner may mix with a row filter.
func (p *proof) tests(l *level) bool {
	if p.steps > maxSteps || l.Odd || l.foreign || slices.ContainsFunc(l.sources, func(s source) bool { return !s.Stored }) {
		return false
	}
	p.sources = append(p.sources, l.sources...)
	for _, name := range l.Using {
		if v, ok := p.column(l, dialect.Expr{Name: name}); !ok || v.kind == schema.Other {
			return false
		}
	}
	for _, test := range slices.Concat(l.Where, l.On) {
		if !p.test(l, test) {
			return false
		}
	}
	return !slices.ContainsFunc(l.Having, func(test dialect.Expr) bool { return !staysAboveGroups(l, test) && !p.test(l, test) })
}

// staysAboveGroups recognises a comparison of an aggregate. In a subquery the
// aggregate might be an outer level's, and so a constant.
func staysAboveGroups(l *level, test dialect.Expr) bool {
	return l.outer == nil && test.Op == dialect.Compare && isAggregate(test.Args[0]) && l.calm(test.Args[0])
}

func isAggregate(e dialect.Expr) bool {
	return e.Op == dialect.Count || e.Op == dialect.Extreme || e.Op == dialect.Total
}

func (p *proof) test(l *level, e dialect.Expr) bool {
	v, ok := p.value(l, e)
	return ok && v.kind == schema.Bool
}

func (p *proof) value(l *level, e dialect.Expr) (value, bool) {
	if p.steps += l.reach; p.steps > maxSteps {
		return value{}, false
	}
	args := make([]value, len(e.Args))
	for i, arg := range e.Args {
		var ok bool
		if args[i], ok = p.value(l, arg); !ok {
			return value{}, false
		}
	}
	switch e.Op {
	case dialect.Column:
		return p.column(l, e)
	case dialect.Star:
		return value{}, l.calm(e)
	case dialect.Literal:
		return literalValue(e)
	case dialect.Compare:
		return truth, compareSafely(args)
	case dialect.Like:
		return truth, args[0].kind == schema.Text && args[0].collation == "" && isPlainPattern(args[1])
	case dialect.OfText:
		return value{kind: schema.Text, collation: args[0].collation}, args[0].kind == schema.Text && args[0].literal == nil
	case dialect.IsNull:
		return truth, true
	case dialect.Logic:
		return truth, !slices.ContainsFunc(args, func(arg value) bool { return arg.kind != schema.Bool })
	case dialect.Count:
		return number, !slices.ContainsFunc(args, func(arg value) bool { return arg.kind == schema.Other })
	case dialect.Extreme:
		return value{kind: args[0].kind, collation: args[0].collation}, args[0].kind != schema.Other
	case dialect.Total:
		return number, args[0].kind == schema.Decimal && p.engine.UnboundedDecimals
	case dialect.Product:
		exact := args[0].kind == schema.Decimal && args[1].kind == schema.Decimal && slices.ContainsFunc(args, isFraction)
		return number, exact && e.Args[0].Op != dialect.Product && e.Args[1].Op != dialect.Product && p.engine.UnboundedDecimals
	case dialect.Scalar, dialect.Exists, dialect.In:
		return p.subquery(l, e, args)
	default:
		return value{}, false
	}
}

func (p *proof) column(l *level, e dialect.Expr) (value, bool) {
	var v value
	matches := l.resolve(e)
	for i, m := range matches {
		next := value{kind: merged(m.Type.Kind), collation: m.Collation}
		if !p.engine.ComparesSafely(m.Type) {
			next.kind = schema.Other
		}
		if m.Raw == "" || i > 0 && next != v {
			return value{}, false
		}
		v = next
	}
	return v, len(matches) > 0
}

func merged(kind schema.Kind) schema.Kind {
	if kind == schema.Integer {
		return schema.Decimal
	}
	return kind
}

func literalValue(e dialect.Expr) (value, bool) {
	v := value{kind: merged(e.Value.Type.Kind), literal: &e}
	switch {
	case e.Vouched || v.kind == schema.Text:
		return v, true
	case v.kind == schema.Decimal:
		return v, shortNumber.MatchString(e.Value.Text)
	default:
		return v, spells(e.Value.Text, v.kind)
	}
}

// spells reports whether every engine reads text as a value of the kind.
func spells(text string, kind schema.Kind) bool {
	if kind == schema.Instant && spells(text, schema.Timestamp) || kind == schema.Timestamp && spells(text, schema.Date) {
		return true
	}
	parsed, err := schema.Parse(text, schema.Type{Kind: kind})
	return err == nil && parsed.Text == text && (kind.IsCalendar() || kind == schema.UUID || kind == schema.Bool)
}

func isFraction(v value) bool {
	return v.literal != nil && !v.literal.Vouched && v.literal.Value.Type.Kind == schema.Decimal
}

// isPlainPattern refuses a backslash, since Postgres fails on one at the end.
func isPlainPattern(v value) bool {
	return v.kind == schema.Text && v.literal != nil && !v.literal.Vouched &&
		len(v.literal.Value.Text) <= maxPatternBytes && !strings.Contains(v.literal.Value.Text, `\`)
}

// compareSafely reports whether values compare with no conversion that can fail.
func compareSafely(values []value) bool {
	anchor := values[max(0, slices.IndexFunc(values, func(v value) bool { return v.literal == nil }))]
	return anchor.kind != schema.Other && !slices.ContainsFunc(values, func(v value) bool { return !v.fits(anchor) })
}

func (v value) fits(anchor value) bool {
	switch {
	case v.literal == nil:
		return v == anchor
	case v.kind == anchor.kind:
		return true
	case v.kind == schema.Decimal:
		return anchor.kind == schema.Float
	case v.kind == schema.Date:
		return anchor.kind.IsCalendar()
	default:
		return v.kind == schema.Text && !v.literal.Vouched && spells(v.literal.Value.Text, anchor.kind)
	}
}

// subquery covers a whole subquery, which may be run for a hidden row.
func (p *proof) subquery(outer *level, e dialect.Expr, args []value) (value, bool) {
	l := p.enter(e.Query, outer)
	if !p.tests(l) || len(l.Outputs) == 0 {
		return value{}, false
	}
	var first value
	for i, output := range slices.Backward(l.Outputs) {
		var ok bool
		if first, ok = p.value(l, output); !ok || i > 0 && first.kind == schema.Other {
			return value{}, false
		}
	}
	if first.literal != nil && first.kind == schema.Text {
		// As a column, a string no longer takes the type of what it meets.
		first.kind = schema.Other
	}
	first.literal = nil
	switch e.Op {
	case dialect.Exists:
		return truth, true
	case dialect.In:
		return truth, compareSafely(append(args, first))
	default:
		return first, !l.Grouped && aggregatesOwnRows(l, l.Outputs[0])
	}
}

// aggregatesOwnRows reports whether e makes one row of all the level's rows.
func aggregatesOwnRows(l *level, e dialect.Expr) bool {
	if !isAggregate(e) {
		return e.Op == dialect.Product && slices.ContainsFunc(e.Args, func(arg dialect.Expr) bool { return aggregatesOwnRows(l, arg) })
	}
	if len(e.Args) == 0 {
		return true
	}
	matches, _ := l.own(e.Args[0])
	return len(matches) > 0
}
