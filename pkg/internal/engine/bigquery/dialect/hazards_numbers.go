package dialect

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/zetajones/ast"

	"warehouse-mcp/pkg/internal/sql/sqltext"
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
		v.typ, v.maxAbs = left.typ, left.magnitude()+right.magnitude()*yearsPerPart["day"]
	case left.typ.isCalendar() && right.typ == intervalType:
		v.typ, v.maxAbs = left.typ, left.magnitude()+right.magnitude()
		if v.typ == dateType {
			v.typ = datetimeType
		}
		return v, v.fits() && (v.typ != timestampType || right.noMonths)
	case operator == "/":
		if v.typ == intType {
			v.typ = floatType
		}
		if right.minAbs < leastDivisor {
			return v, false
		}
		v.maxAbs = left.magnitude() / right.minAbs
		return v, v.fits() || right.minAbs >= 1 && (v.typ != bigNumericType && v.typ != "" || right.isCountLiteral())
	case operator == "*":
		v.maxAbs = left.magnitude() * right.magnitude()
	default:
		v.maxAbs = left.magnitude() + right.magnitude()
	}
	return v, v.fits()
}

// negationFits reports whether v's opposite is in range, which the least INT64's is not.
func negationFits(v value) bool { return v.typ == floatType || v.typ == numericType || v.fits() }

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
	name := sqltext.Fold(strings.Join(namesOf(simple.Name), "."))
	if t, aliased := typeAliases[name]; aliased {
		return t
	}
	return typeName(strings.ToUpper(name))
}

// castResult gives v as the target type, and reports whether the cast is sure to succeed.
func castResult(v value, target typeName) (value, bool) {
	result := v.as(target)
	if text, ok := v.stringLiteral(); ok && target != stringType && target != bytesType {
		return parseLiteral(text, target)
	}
	switch {
	case target == "" || v.typ == "":
		return result, false
	case v.typ.isNumber() && target.isNumber():
		result.maxAbs, result.unscaled = v.magnitude()+1, v.unscaled // it may round up
		if v.typ == floatType && target != floatType {
			return result, v.literal != nil && result.fits() // NaN has no exact value
		}
		return result, result.fits() || slices.Index(numberTypes, v.typ) <= slices.Index(numberTypes, target)
	case v.typ == boolType && target == intType:
		result.maxAbs, result.unscaled = 1, true
		return result, true
	case v.typ.isCalendar() && target.isCalendar():
		return result.withMaxAbs(v.maxAbs), true
	case target == stringType:
		return result, v.typ != bytesType
	}
	return result, v.typ == target || v.typ == nullType || v.typ == intType && target == boolType ||
		v.typ == stringType && target == bytesType || v.typ.isCalendar() && target == timeType
}

// yearsPerPart gives the length of each date part, rounded up.
var yearsPerPart = map[string]float64{
	"year": 1, "isoyear": 1, "quarter": 0.26, "month": 0.09, "week": 0.02, "isoweek": 0.02, "day": 0.003,
	"hour": 1.2e-4, "minute": 2e-6, "second": 3.2e-8, "millisecond": 3.2e-11, "microsecond": 3.2e-14,
}

// datePart reads DAY or WEEK(MONDAY), and gives "" for anything else.
func datePart(node ast.Node) string {
	switch n := node.(type) {
	case *ast.Identifier:
		return sqltext.Fold(n.Name)
	case *ast.PathExpression:
		return sqltext.Fold(strings.Join(namesOf(n), "."))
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
	if length, known := yearsPerPart[datePart(part)]; known {
		return length
	}
	return 1
}
