package dialect

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// BucketSize is a decimal above zero in its shortest spelling, such as 1000 or 0.5, with at most 15 digits before the point.
type BucketSize string

// Digits counts those before the point, and those after it.
func (s BucketSize) Digits() (whole, fraction int) {
	before, after, _ := strings.Cut(string(s), ".")
	return len(strings.TrimLeft(before, "0")), len(after)
}

// IsWhole reports whether the size is an integer.
func (s BucketSize) IsWhole() bool { return !strings.Contains(string(s), ".") }

// Double writes the size as a float.
func (s BucketSize) Double() string { return double(s.float()) }

func (s BucketSize) float() float64 {
	size, _ := strconv.ParseFloat(string(s), 64)
	return size
}

func double(x float64) string { return strconv.FormatFloat(x, 'e', -1, 64) }

// Fraction writes the size as two floats: an integer over a power of ten.
func (s BucketSize) Fraction() (numerator, denominator string) {
	_, fraction := s.Digits()
	return strings.TrimLeft(strings.Replace(string(s), ".", "", 1), "0") + "e0", "1e" + strconv.Itoa(fraction)
}

// Inverse gives one over the size, and whether that decimal is finite.
func (s BucketSize) Inverse() (inverse string, finite bool) {
	size, _ := new(big.Rat).SetString(string(s))
	digits, finite := size.Inv(size).FloatPrec()
	return size.FloatString(digits), finite
}

// LowestMultiple gives the lowest multiple of the size that is not below lowest, a negative decimal.
func (s BucketSize) LowestMultiple(lowest string) string {
	size, _ := new(big.Rat).SetString(string(s))
	count, _ := new(big.Rat).SetString(lowest)
	count.Quo(count, size)
	count.SetInt(new(big.Int).Quo(count.Num(), count.Denom()))
	_, fraction := s.Digits()
	return count.Mul(count, size).FloatString(fraction)
}

// LowestInt64 is the lowest integer of most engines.
const LowestInt64 = "-9223372036854775808"

// ExactBucket is MaskTemplates.Bucket for an integer or a decimal. Its fields are SQL.
type ExactBucket struct {
	Value, Size string
	// Truncated is Value rounded toward zero to a multiple of Size, which cannot overflow.
	Truncated string
	// Lowest is a multiple of Size below which Value gives NULL.
	Lowest string
	// Highest is optional. It is for a type that also holds what sorts above all numbers, such as NaN.
	Highest string
}

// SQL writes the expression.
func (b ExactBucket) SQL() string {
	positive, negative := b.Value+" >= 0", b.Value+" >= "+b.Lowest
	if b.Highest != "" {
		positive, negative = between(b.Value, "0", b.Highest), between(b.Value, b.Lowest, "0")
	}
	return "CASE WHEN " + positive + " THEN " + b.Truncated +
		" WHEN " + negative + " THEN " + b.Truncated + " - CASE WHEN " + b.Truncated + " > " + b.Value + " THEN " + b.Size + " ELSE 0 END END"
}

// FloatBucket is MaskTemplates.Bucket for a float. It uses only operations that IEEE 754 defines exactly, so engines agree.
type FloatBucket struct {
	// Value is a double.
	Value string
	Size  BucketSize
	// Floor rounds a positive double down. Round gives a nearest integer of any double, and never a negative zero.
	Floor, Round func(expr string) string
	// AsStored is optional. It rounds a double to the column's own precision.
	AsStored func(expr string) string
}

// SQL writes the expression.
//
// 0.3 / 0.1 is below 3, so rounding the quotient down would put 0.3 in the bucket 0.2. Instead the nearest multiple is
// computed as 3 * 1 / 10, which gives the same double as 0.3 does, and is compared with the value.
func (b FloatBucket) SQL() string {
	numerator, denominator := b.Size.Fraction()
	timesSize := " * " + numerator
	if !b.Size.IsWhole() {
		timesSize += " / " + denominator
	}
	// Above the limit, doubles are about a bucket apart. Below tiny, the quotient could underflow, which fails on some engines.
	limit, tiny, largest := double(b.Size.float()*(1<<52)), "1e-290", double(math.MaxFloat64)
	quotient := b.Value + " / " + b.Size.Double()
	count := b.Round(quotient)
	nearest := count + timesSize
	if b.AsStored != nil {
		nearest = b.AsStored(nearest)
	}
	sql := "CASE"
	if b.Size.IsWhole() { // the quotient then reaches an integer only where the value reaches its multiple
		sql += " WHEN " + between(b.Value, tiny, limit) + " THEN " + b.Floor(quotient) + timesSize
	}
	return sql + " WHEN " + between(b.Value, "-"+tiny, tiny) + " THEN CASE WHEN " + b.Value + " < 0 THEN -1" + timesSize + " ELSE 0e0 END" +
		" WHEN " + between(b.Value, "-"+limit, limit) +
		" THEN (" + count + " - CASE WHEN " + nearest + " > " + b.Value + " THEN 1 ELSE 0 END)" + timesSize +
		" WHEN " + between(b.Value, "-"+largest, largest) + " THEN " + b.Value + " END"
}
