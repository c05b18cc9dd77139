package dialect

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// These stand for the type of a function's first argument, and for that type as text.
const (
	sameType typeName = "same"
	textType typeName = "text"
)

// signature describes scalar functions. Any other can fail, and has an unknown type.
type signature struct {
	names  string
	result typeName
	// maxAbs bounds the result's magnitude, if it is not zero.
	maxAbs float64
	// safe reports whether a call cannot fail. It is nil if any can.
	safe func(call) bool
}

func always(call) bool { return true }

// maxArgs passes a call with no more than n arguments.
func maxArgs(n int) func(call) bool { return func(c call) bool { return len(c.args) <= n } }

// absentOrCountAt passes a call whose argument at that position is absent, or a literal that is not negative.
func absentOrCountAt(at int) func(call) bool {
	return func(c call) bool { return len(c.args) <= at || len(c.args) == at+1 && c.args[at].isCountLiteral() }
}

var signatures = []signature{
	{names: `lower upper trim ltrim rtrim reverse concat`, result: textType, safe: always},
	{names: `substr substring`, result: textType, safe: absentOrCountAt(2)},
	{names: `left right`, result: textType, safe: absentOrCountAt(1)},
	{names: `replace`, result: textType, safe: replacesWithinLength},
	{names: `regexp_replace`, result: textType, safe: regexpReplacesWithinLength},
	{names: `regexp_extract regexp_substr`, result: textType, safe: extractsOneGroup},
	{names: `regexp_extract_all`, safe: extractsOneGroup},
	{names: `regexp_contains`, result: boolType, safe: func(c call) bool { return safeRegexp(c.arg(1)) != nil }},
	{names: `lpad rpad`, result: textType, safe: padsToSmallLength},
	{names: `repeat translate`, result: textType},
	{names: `array_concat array_reverse`, safe: always},
	{names: `array_to_string`, safe: always},
	{names: `soundex normalize normalize_and_casefold to_hex to_base32 to_base64 safe_convert_bytes_to_string generate_uuid typeof
		net.host net.public_suffix net.reg_domain json_type lax_string`, result: stringType, safe: always},
	{names: `initcap to_json_string`, result: stringType, safe: maxArgs(1)},
	{names: `format chr string code_points_to_string`, result: stringType},
	{names: `md5 sha1 sha256 sha512 net.safe_ip_from_string`, result: bytesType, safe: always},
	{names: `from_hex`, result: bytesType, safe: func(c call) bool { return c.matches(0, hexText) }},
	{names: `starts_with ends_with is_nan is_inf lax_bool`, result: boolType, safe: always},
	{names: `contains_substr`, result: boolType, safe: maxArgs(2)},
	{names: `length char_length character_length byte_length octet_length strpos array_length unicode bit_count unix_date`,
		result: intType, maxAbs: maxLength, safe: always},
	{names: `instr`, result: intType, maxAbs: maxLength, safe: maxArgs(2)},
	{names: `farm_fingerprint lax_int64`, result: intType, safe: always},
	{names: `unix_seconds`, result: intType, maxAbs: 3e11, safe: always},
	{names: `unix_millis`, result: intType, maxAbs: 3e14, safe: always},
	{names: `unix_micros`, result: intType, maxAbs: 3e17, safe: always},
	{names: `int64`, result: intType},
	{names: `ieee_divide lax_float64`, result: floatType, safe: always},
	{names: `rand atan tanh`, result: floatType, maxAbs: 2, safe: always},
	{names: `sign`, result: sameType, maxAbs: 1, safe: always},
	{names: `float64`, result: floatType},
	{names: `json_value json_extract_scalar`, result: stringType, safe: hasPlainPath},
	{names: `json_query json_extract`, result: sameType, safe: hasPlainPath},
	{names: `json_value_array json_extract_string_array`, result: stringType.array(), safe: hasPlainPath},
	{names: `json_query_array json_extract_array`, safe: hasPlainPath},
	{names: `parse_json to_json`, result: jsonType},
	{names: `format_date format_datetime format_time format_timestamp`, result: stringType, safe: hasPlainFormat},
	{names: `current_date`, result: dateType, maxAbs: 500, safe: absentOrZoneAt(0)},
	{names: `current_datetime`, result: datetimeType, maxAbs: 500, safe: absentOrZoneAt(0)},
	{names: `current_timestamp`, result: timestampType, maxAbs: 500, safe: always},
	{names: `current_time`, result: timeType, safe: absentOrZoneAt(0)},
	{names: `time_trunc time_add time_sub`, result: timeType, safe: always},
	{names: `parse_date date_from_unix_date`, result: dateType},
	{names: `parse_datetime`, result: datetimeType},
	{names: `parse_timestamp timestamp_seconds timestamp_millis timestamp_micros`, result: timestampType},
}

var signatureOf = func() map[string]signature {
	byName := map[string]signature{}
	for _, s := range signatures {
		for name := range sqltext.Words(s.names) {
			byName[name] = s
		}
	}
	return byName
}()

// scalar gives a call's result, and reports whether the function cannot fail on its arguments.
func (p *proof) scalar(c call) (value, bool) {
	v, first, second := p.combine(c.args...), c.arg(0), c.arg(1)
	if s, listed := signatureOf[c.name]; listed {
		v.typ, v.maxAbs = s.result, s.maxAbs
		switch s.result {
		case sameType:
			v.typ = first.typ
		case textType:
			v.typ = first.typ.asText()
		}
		v.escaped = c.name == "replace" && second.is(`\`) && c.arg(2).is(`\\`)
		if v.escaped {
			return v, true
		}
		return v, s.safe != nil && s.safe(c)
	}
	if len(c.args) == 0 {
		return v, false
	}
	switch c.name {
	case "if":
		return p.choice(c.args[:1], c.args[1:]), true
	case "coalesce", "ifnull", "greatest", "least", "zeroifnull":
		return p.choice(c.args[:1], c.args), true
	case "nullif", "nullifzero":
		v = p.choice(c.args[:1], c.args)
		if v.typ == intType && (c.name == "nullifzero" || second.is("0")) {
			v.minAbs = 1
		}
		return v, true
	case "collate":
		v.typ, v.collated = stringType, !second.is("")
		return v, second.is("") || second.is("und:ci")
	case "split":
		return v.as(first.typ.array()), true
	case "generate_array":
		element := p.oneOf(c.args...)
		return v.as(element.typ.array()).withMaxAbs(element.maxAbs), false
	case "generate_date_array":
		return v.as(dateType.array()).withMaxAbs(max(coerced(first, dateType).magnitude(), coerced(second, dateType).magnitude())), false
	case "generate_timestamp_array":
		return v.as(timestampType.array()), false
	}
	if v, safe, known := numberFunction(v, c); known {
		return v, safe
	}
	return calendarFunction(v, c)
}

func numberFunction(v value, c call) (_ value, safe, known bool) {
	first, second := c.arg(0), c.arg(1)
	for operator, name := range safeOperators {
		if c.name == sqltext.Fold(name) {
			v, _ = arithmetic(v, first, operator, second)
			return v, true, true
		}
	}
	switch c.name {
	case "safe_negate", "abs":
		v.typ, v.maxAbs, v.unscaled = first.typ, first.maxAbs, first.unscaled
		return v, c.name != "abs" || negationFits(first), true
	case "mod", "div":
		v.typ, v.maxAbs = commonType(first, second), first.magnitude()
		if c.name == "mod" {
			v.maxAbs = second.magnitude()
		} else if second.minAbs < 1 {
			v.maxAbs = 0
		}
		return v, second.isCountLiteral() && second.minAbs >= 1, true
	case "floor", "ceil", "ceiling", "round", "trunc":
		v.typ = first.typ
		if v.typ == intType {
			v.typ = floatType
		}
		if !absentOrCountAt(1)(c) {
			return v, false, true
		}
		v.maxAbs = first.magnitude() + 1
		return v, v.fits() || c.name == "trunc", true
	}
	return v, false, false
}

// calendarFunction checks for dates out of range: a week that starts on Sunday,
// a shift or another time zone may lie outside the years 1 to 9999.
func calendarFunction(v value, c call) (value, bool) {
	first := c.arg(0)
	family, operation, _ := strings.Cut(c.name, "_")
	own := typeName(strings.ToUpper(family))
	if own.isCalendar() {
		first = coerced(first, own)
	}
	inZone := func(at int) bool {
		return len(c.args) <= at || absentOrZoneAt(at)(c) && (first.fits() || c.args[at].is("UTC"))
	}
	switch {
	case c.name == "last_day":
		return v.as(dateType).withMaxAbs(first.magnitude() + 1), first.fits() || !strings.Contains(c.part, "week") && c.part != "isoyear"
	case !own.isCalendar() && own != timeType:
	case operation == "diff":
		return v.as(intType).withMaxAbs(math.Ceil(2e4 / max(yearsPerPart[c.part], yearsPerPart["microsecond"]))), true
	case operation == "trunc":
		return v.as(first.typ).withMaxAbs(first.magnitude() + 1), inZone(1) && (c.part != "week" || first.fits())
	case operation == "add" || operation == "sub":
		v = v.as(first.typ).withMaxAbs(first.magnitude() + c.arg(1).magnitude())
		return v, v.fits()
	case operation == "" && first.typ.isCalendar():
		return v.as(own).withMaxAbs(first.magnitude() + 1), inZone(1)
	case operation == "":
		return v.as(own), own == dateType && isPlainDate(c.args)
	}
	return v, false
}

// coerced reads a string literal that stands for a date or time.
func coerced(v value, t typeName) value {
	text, literal := v.stringLiteral()
	if !literal {
		return v
	}
	if parsed, valid := parseLiteral(text, t); valid {
		return parsed
	}
	return value{}
}

// isPlainDate passes DATE(2024, 1, 31).
func isPlainDate(args []value) bool {
	if len(args) != 3 || slices.ContainsFunc(args, func(v value) bool { return !v.isCountLiteral() }) {
		return false
	}
	_, valid := parseLiteral(fmt.Sprintf("%04.0f-%02.0f-%02.0f", args[0].minAbs, args[1].minAbs, args[2].minAbs), dateType)
	return valid
}

func (c call) arg(at int) value {
	if at >= len(c.args) {
		return value{}
	}
	return c.args[at]
}

func (v value) is(literal string) bool { return v.literal != nil && *v.literal == literal }

func (c call) matches(at int, pattern *regexp.Regexp) bool {
	text, literal := c.arg(at).stringLiteral()
	return literal && len(text) <= maxPatternBytes && pattern.MatchString(text)
}

var (
	hexText     = regexp.MustCompile(`^[0-9a-fA-F]*$`)
	plainPath   = regexp.MustCompile(`^\$(\.[A-Za-z_]\w*|\[\d{1,6}\])*$`)
	plainFormat = regexp.MustCompile(`^([^%]|%[AaBbcDdeFGgHIjklMmpQRSsTUuVWwXxYyZz%])*$`)
)

func hasPlainPath(c call) bool { return len(c.args) == 1 || c.matches(1, plainPath) }

func hasPlainFormat(c call) bool { return c.matches(0, plainFormat) && absentOrZoneAt(2)(c) }

func absentOrZoneAt(at int) func(call) bool {
	return func(c call) bool { return len(c.args) <= at || len(c.args) == at+1 && isZone(c.args[at]) }
}

func extractsOneGroup(c call) bool {
	pattern := safeRegexp(c.arg(1))
	return len(c.args) == 2 && pattern != nil && pattern.NumSubexp() <= 1
}

// These functions fail on a result that is too long, so they pass only where it cannot grow.

func replacesWithinLength(c call) bool {
	from, _ := c.arg(1).stringLiteral()
	to, literal := c.arg(2).stringLiteral()
	return literal && len(to) <= len(from)
}

func regexpReplacesWithinLength(c call) bool {
	pattern := safeRegexp(c.arg(1))
	to, literal := c.arg(2).stringLiteral()
	if pattern == nil || !literal || len(to) > 1 || to == `\` {
		return false
	}
	return to == "" || !pattern.MatchString("") && !strings.Contains(sqltext.Fold(pattern.String()), `\b`)
}

func padsToSmallLength(c call) bool {
	padding, _ := c.arg(2).stringLiteral()
	return c.arg(1).isCountLiteral() && c.arg(1).magnitude() <= maxPatternBytes && (len(c.args) == 2 || padding != "")
}
