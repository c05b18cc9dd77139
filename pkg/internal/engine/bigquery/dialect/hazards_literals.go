package dialect

import (
	"math"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a verdict must not depend on the host's files

	"github.com/sqlc-dev/zetajones/ast"

	"warehouse-mcp/pkg/internal/sql/schema"
)

const (
	// maxLength is above that of any string or array, since a row holds at most 100 MB.
	maxLength = 1e9
	// maxPatternBytes is far below the size at which a pattern is too large to compile.
	maxPatternBytes = 1000
	// maxSmallNumber is the largest literal that a caller can sum without reaching an overflow.
	maxSmallNumber = 1e6
)

// literalValue reads a literal. BigQuery refuses a malformed one in the dry run.
func literalValue(node ast.Node) (value, bool) {
	switch n := node.(type) {
	case *ast.NullLiteral:
		return value{typ: nullType, unscaled: true}, true
	case *ast.BooleanLiteral:
		return value{typ: boolType}, true
	case *ast.IntLiteral:
		return number(intType, n.Image), true
	case *ast.FloatLiteral:
		return number(floatType, n.Image), true
	case *ast.NumericLiteral:
		return number(numericType, textOf(n.Value)), true
	case *ast.BigNumericLiteral:
		return number(bigNumericType, textOf(n.Value)), true
	case *ast.StringLiteral:
		if text, ok := unquote(n); ok {
			return value{typ: stringType, literal: &text}, true
		}
		return value{typ: stringType}, true
	case *ast.BytesLiteral:
		return value{typ: bytesType}, true
	case *ast.JSONLiteral:
		return value{typ: jsonType}, true
	case *ast.DateOrTimeLiteral:
		t := typeName(strings.TrimPrefix(n.TypeKind, "TYPE_"))
		v, _ := parseLiteral(textOf(n.Value), t)
		return v, true
	case *ast.RangeLiteral, *ast.Star:
		return value{}, true
	case *ast.ParameterExpr:
		return value{typ: stringType}, true
	}
	return value{}, false
}

func number(t typeName, text string) value {
	parsed, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(parsed) || math.IsInf(parsed, 0) {
		return value{typ: t}
	}
	size := math.Abs(parsed)
	return value{typ: t, literal: &text, minAbs: size, maxAbs: max(size, 1e-9), unscaled: size <= maxSmallNumber}
}

func textOf(n *ast.StringLiteral) string {
	text, _ := unquote(n)
	return text
}

// unquote gives up on the few escapes that Go reads in another way.
func unquote(n *ast.StringLiteral) (string, bool) {
	var out strings.Builder
	for _, component := range n.Components {
		quoted := strings.TrimLeft(component.Image, "rR")
		width := 1
		if len(quoted) >= 6 && quoted[1] == quoted[0] && quoted[2] == quoted[0] {
			width = 3
		}
		rest := quoted[width : len(quoted)-width]
		if len(quoted) < len(component.Image) {
			out.WriteString(rest)
			continue
		}
		for rest != "" {
			if strings.HasPrefix(rest, `\'`) || strings.HasPrefix(rest, `\"`) {
				rest = rest[1:]
			}
			r, _, tail, err := strconv.UnquoteChar(rest, 0)
			if err != nil {
				return "", false
			}
			out.WriteRune(r)
			rest = tail
		}
	}
	return out.String(), true
}

// calendarText is the part of BigQuery's formats that package schema also reads.
var calendarText = map[typeName]*regexp.Regexp{
	dateType:      regexp.MustCompile(`^\d{4}-\d\d-\d\d$`),
	timeType:      regexp.MustCompile(`^\d\d:\d\d:\d\d(\.\d{1,6})?$`),
	datetimeType:  regexp.MustCompile(`^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d{1,6})?)?$`),
	timestampType: regexp.MustCompile(`^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d{1,6})?(Z|[+-](0\d|1[0-3])(:[0-5]\d)?)?)?$`),
}

var numberText = regexp.MustCompile(`^-?\d{1,38}(\.\d{1,38})?(e[+-]?\d{1,3})?$`)

// parseLiteral reports whether text is sure to convert to t.
func parseLiteral(text string, t typeName) (value, bool) {
	switch {
	case t.isNumber():
		v := number(t, text)
		v.literal = nil
		return v, numberText.MatchString(text) && v.fits() && (t != intType || !strings.ContainsAny(text, ".e"))
	case calendarText[t] == nil || !calendarText[t].MatchString(text):
		return value{typ: t}, t == boolType && (text == "true" || text == "false")
	case t == timeType:
		_, err := schema.Parse(text, schema.Type{Kind: schema.Time})
		return value{typ: t}, err == nil
	}
	_, err := schema.Parse(text, schema.Type{Kind: schema.Instant})
	year, _ := strconv.Atoi(text[:4])
	return value{typ: t, maxAbs: math.Abs(float64(year-epochYear)) + 1}, err == nil
}

var (
	zoneOffset = regexp.MustCompile(`^(UTC|[+-](0\d|1[0-3]):[0-5]\d)$`)
	zoneName   = regexp.MustCompile(`^(Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US)(/[A-Z][\w+-]*){1,2}$`)
)

func isZone(v value) bool {
	name, _ := v.stringLiteral()
	if !zoneName.MatchString(name) {
		return zoneOffset.MatchString(name)
	}
	_, err := time.LoadLocation(name)
	return err == nil
}

// notInRE2 finds what Go accepts and an older RE2 may not: named groups and the names of scripts.
var notInRE2 = regexp.MustCompile(`\(\?P?<|\\[pP](?:\{(?:[^LMNPSZ]|.[^}])|[^{LMNPSZ])`)

// safeRegexp gives a literal pattern that is sure to compile, or nil. Go's syntax is RE2's.
func safeRegexp(v value) *regexp.Regexp {
	const maxRunes = 10_000
	pattern, literal := v.stringLiteral()
	if !literal || len(pattern) > maxPatternBytes || notInRE2.MatchString(pattern) {
		return nil
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || expandedSize(parsed) > maxRunes {
		return nil
	}
	re, _ := regexp.Compile(pattern)
	return re
}

func expandedSize(re *syntax.Regexp) int {
	size := 1 + len(re.Rune)
	for _, sub := range re.Sub {
		size += expandedSize(sub)
	}
	return size * max(re.Min, re.Max, 1)
}
