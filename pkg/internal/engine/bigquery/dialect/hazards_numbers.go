package dialect

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/zetajones/ast"
)

var safeOperators = map[string]string{"+": "SAFE_ADD", "-": "SAFE_SUBTRACT", "*": "SAFE_MULTIPLY", "/": "SAFE_DIVIDE"}

// arithmetic types v, the result of an operator, and reports whether it is sure to be in range.
func arithmetic(v, left value, operator string, right value) (value, bool) {
	// A smaller divisor may round to zero as a NUMERIC.
	const leastDivisor = 1e-6
	v.typ = commonType(left, right)
	switch {
	case left.typ.isCalendar() && right.typ.isCalendar():
		return v.as(intervalType), true
	case left.typ.isCalendar() && right.typ == intType:
		v.typ, v.most = left.typ, left.magnitude()+right.magnitude()*years["day"]
	case left.typ.isCalendar() && right.typ == intervalType:
		if v.typ, v.most = left.typ, left.magnitude()+right.magnitude(); v.typ == dateType {
			v.typ = datetimeType
		}
		return v, v.fits() && (v.typ != timestampType || right.noMonths)
	case operator == "/":
		if v.typ == intType {
			v.typ = floatType
		}
		if right.least < leastDivisor {
			return v, false
		}
		v.most = left.magnitude() / right.least
		return v, v.fits() || right.least >= 1 && (v.typ != bigNumericType && v.typ != "" || right.isCount())
	case operator == "*":
		v.most = left.magnitude() * right.magnitude()
	default:
		v.most = left.magnitude() + right.magnitude()
	}
	return v, v.fits()
}

// negates reports whether v's opposite is in range, which the least INT64's is not.
func negates(v value) bool { return v.typ == floatType || v.typ == numericType || v.fits() }

var typeAliases = map[string]typeName{
	"int": intType, "smallint": intType, "integer": intType, "bigint": intType, "tinyint": intType, "byteint": intType,
	"decimal": numericType, "bigdecimal": bigNumericType, "boolean": boolType,
}

// castTarget is empty for a composite type, and for one with a length or a precision.
func castTarget(node ast.Node) typeName {
	simple, ok := node.(*ast.SimpleType)
	if !ok || simple.TypeParameters != nil || simple.Collate != nil {
		return ""
	}
	name := fold(strings.Join(spell(simple.Name), "."))
	if t, aliased := typeAliases[name]; aliased {
		return t
	}
	return typeName(strings.ToUpper(name))
}

// converted gives v as the target type, and reports whether the cast is sure to succeed.
func converted(v value, target typeName) (value, bool) {
	result := v.as(target)
	if text, ok := v.stringLiteral(); ok && target != stringType && target != bytesType {
		return parseLiteral(text, target)
	}
	switch {
	case target == "" || v.typ == "":
		return result, false
	case v.typ.isNumber() && target.isNumber():
		result.most, result.stored = v.magnitude()+1, v.stored // it may round up
		if v.typ == floatType && target != floatType {
			return result, v.literal != nil && result.fits() // NaN has no exact value
		}
		return result, result.fits() || slices.Index(numberTypes, v.typ) <= slices.Index(numberTypes, target)
	case v.typ == boolType && target == intType:
		result.most, result.stored = 1, true
		return result, true
	case v.typ.isCalendar() && target.isCalendar():
		return result.upTo(v.most), true
	case target == stringType:
		return result, v.typ != bytesType
	}
	return result, v.typ == target || v.typ == nullType || v.typ == intType && target == boolType ||
		v.typ == stringType && target == bytesType || v.typ.isCalendar() && target == timeType
}

// years gives the length of each date part, rounded up.
var years = map[string]float64{
	"year": 1, "isoyear": 1, "quarter": 0.26, "month": 0.09, "week": 0.02, "isoweek": 0.02, "day": 0.003,
	"hour": 1.2e-4, "minute": 2e-6, "second": 3.2e-8, "millisecond": 3.2e-11, "microsecond": 3.2e-14,
}

// datePart reads DAY or WEEK(MONDAY), and gives "" for anything else.
func datePart(node ast.Node) string {
	switch n := node.(type) {
	case *ast.Identifier:
		return fold(n.Name)
	case *ast.PathExpression:
		return fold(strings.Join(spell(n), "."))
	case *ast.FunctionCall:
		if functionName(n.Function) == "week" && len(n.Args) == 1 {
			if datePart(n.Args[0]) == "monday" {
				return "isoweek"
			}
			return "week"
		}
	}
	return ""
}

func yearsIn(part ast.Node) float64 {
	if length, known := years[datePart(part)]; known {
		return length
	}
	return 1
}
