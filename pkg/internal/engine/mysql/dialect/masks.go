package dialect

import (
	"fmt"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Blank implements dialect.MaskTemplates.
func (Dialect) Blank(expr string, _ schema.Type) string {
	return "CASE WHEN FALSE THEN " + expr + " END"
}

// First implements dialect.MaskTemplates.
func (Dialect) First(expr string, _ schema.Type, n int) string {
	return starsUnlessLonger(expr, n, fmt.Sprintf("CONCAT(LEFT(%s, %d), %s)", expr, n, stars))
}

// Last implements dialect.MaskTemplates.
func (Dialect) Last(expr string, _ schema.Type, n int) string {
	return starsUnlessLonger(expr, n, fmt.Sprintf("CONCAT(%s, RIGHT(%s, %d))", stars, expr, n))
}

const stars = "'" + dialect.Stars + "'"

func starsUnlessLonger(expr string, n int, part string) string {
	return dialect.StarsUnlessLonger(expr, "CHAR_LENGTH("+expr+")", n, part)
}

// Domain implements dialect.MaskTemplates. Mail allows an address 254 characters, far fewer than longestMatched.
func (Dialect) Domain(expr string, _ schema.Type) string {
	text := byCodePoint(expr)
	domain := asChar("LOWER(RTRIM(SUBSTRING_INDEX(" + text + ", '@', -1)))")
	return fmt.Sprintf("CASE WHEN CHAR_LENGTH(%s) > %d THEN NULL WHEN %s THEN %s END", expr, longestMatched,
		matches(text, dialect.Address), domain)
}

// PeriodStart implements dialect.MaskTemplates. A date with a zero for its month or day gives NULL.
func (d Dialect) PeriodStart(expr string, t schema.Type, period dialect.Period) dialect.Typed {
	local := expr
	if !period.InUTC() && t.Kind != schema.Date {
		var always converter
		local = always.dateIn(always.instantOf(expr, period.Stored), period.Zone)
	}
	start := startOf(local, dialect.Periods{Grain: period.Grain}, schema.Date)
	sql := "CASE WHEN " + period.InBounds(d, expr, t) + " THEN " + start + " END"
	return dialect.Typed{SQL: sql, Type: schema.Type{Kind: schema.Date, Name: "date"}}
}

// Bucket implements dialect.MaskTemplates.
func (d Dialect) Bucket(expr string, t schema.Type, size dialect.BucketSize) dialect.Typed {
	n := string(size)
	bucket := dialect.ExactBucket{Value: expr, Size: n, Truncated: expr + " - MOD(" + expr + ", " + n + ")"}
	switch {
	case t.Kind == schema.Float:
		return dialect.Typed{SQL: d.floatBucket(expr, t, size), Type: schema.Type{Kind: schema.Float, Name: "double"}}
	case t.Kind == schema.Integer && size.IsWhole() && (t.Name == "bigint unsigned" || t.Name == "bit"):
		return dialect.Typed{SQL: sqltext.Cast(bucket.Truncated, "UNSIGNED"), Type: schema.Type{Kind: schema.Integer, Name: "bigint unsigned"}}
	case t.Kind == schema.Integer && size.IsWhole():
		bucket.Lowest = size.LowestMultiple(dialect.LowestInt64)
		widened := sqltext.Cast(bucket.SQL(), "DECIMAL(19)") // or else MariaDB gives an int for a short column
		return dialect.Typed{SQL: sqltext.Cast(widened, "SIGNED"), Type: schema.Type{Kind: schema.Integer, Name: "bigint"}}
	}
	// The cast gives the scale of the size. The bounds keep out what it would clip.
	const maxDigits = 65
	_, scale := size.Digits()
	bucket.Highest = strings.Repeat("9", maxDigits-scale)
	bucket.Lowest = size.LowestMultiple("-" + bucket.Highest)
	name := fmt.Sprintf("decimal(%d,%d)", maxDigits, scale)
	return dialect.Typed{SQL: sqltext.Cast(bucket.SQL(), name), Type: schema.Type{Kind: schema.Decimal, Name: name}}
}

func (d Dialect) floatBucket(expr string, t schema.Type, size dialect.BucketSize) string {
	floor := func(expr string) string { return "FLOOR(" + expr + ")" }
	bucket := dialect.FloatBucket{
		Value: d.Float(expr), Size: size, Floor: floor, Round: func(expr string) string { return floor(expr + " + 0.5") },
	}
	if strings.HasPrefix(t.Name, "float") {
		bucket.AsStored = func(expr string) string { return sqltext.Cast(expr, "FLOAT") }
	}
	return bucket.SQL()
}
