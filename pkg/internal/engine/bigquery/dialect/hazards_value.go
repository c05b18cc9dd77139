package dialect

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// typeName is a type as the catalog spells it, such as ARRAY<INT64>. It is empty if unknown.
type typeName string

const (
	nullType       typeName = "NULL"
	boolType       typeName = "BOOL"
	intType        typeName = "INT64"
	numericType    typeName = "NUMERIC"
	bigNumericType typeName = "BIGNUMERIC"
	floatType      typeName = "FLOAT64"
	stringType     typeName = "STRING"
	bytesType      typeName = "BYTES"
	dateType       typeName = "DATE"
	timeType       typeName = "TIME"
	datetimeType   typeName = "DATETIME"
	timestampType  typeName = "TIMESTAMP"
	intervalType   typeName = "INTERVAL"
	jsonType       typeName = "JSON"
)

// numberTypes is in the order of coercion.
var numberTypes = []typeName{intType, numericType, bigNumericType, floatType}

// typeRanges gives for each type a magnitude that it can always hold, and one that it never exceeds.
// That of a date or time is its distance in years from epochYear.
var typeRanges = map[typeName]struct{ alwaysFits, neverExceeds float64 }{
	intType: {9.2e18, 9.3e18}, numericType: {9.9e28, 1e29}, bigNumericType: {5.7e38, 5.8e38}, floatType: {math.MaxFloat64, math.MaxFloat64},
	dateType: {1990, 8000}, datetimeType: {1990, 8000}, timestampType: {1990, 8000},
}

const epochYear = 2000

func (t typeName) isNumber() bool   { return slices.Contains(numberTypes, t) }
func (t typeName) isCalendar() bool { return t == dateType || t == datetimeType || t == timestampType }

// asText is the result of a function of STRING or BYTES, some of which take any scalar for a STRING.
func (t typeName) asText() typeName {
	switch {
	case t == stringType || t == bytesType:
		return t
	case t.isNumber() || t.isCalendar():
		return stringType
	}
	return ""
}

func (t typeName) element() typeName {
	if inner, ok := strings.CutPrefix(string(t), "ARRAY<"); ok {
		return typeName(strings.TrimSuffix(inner, ">"))
	}
	return ""
}

func (t typeName) array() typeName { return "ARRAY<" + t + ">" }

// fields gives a STRUCT's by their folded names, or nil for another type.
func (t typeName) fields() map[string]typeName {
	list, ok := strings.CutPrefix(string(t), "STRUCT<")
	if !ok {
		return nil
	}
	fields, depth, start := map[string]typeName{}, 0, 0
	for i, c := range list {
		if depth == 0 && (c == ',' || c == '>') {
			field := strings.TrimSpace(list[start:i])
			name, fieldType, _ := strings.Cut(field, " ")
			fields[sqltext.Fold(name)], start = typeName(fieldType), i+1
		}
		switch c {
		case '<':
			depth++
		case '>':
			depth--
		}
	}
	return fields
}

// dependency says what a value needs before it can be computed, which limits where a planner can move it:
// 1 / 0 needs nothing, 1 / n needs a row, and 1 / sum(n) needs a group.
type dependency uint8

const (
	needsNothing dependency = iota
	needsRow
	needsGroup
)

// value is what the proof knows of an expression's result.
type value struct {
	typ typeName
	// maxAbs and minAbs bound its absolute value. Zero means that there is no known bound.
	maxAbs, minAbs float64
	// literal is the text of a number or string that is written out.
	literal *string
	// unscaled is set when it is a stored value or a small literal, and so not scaled by the caller.
	unscaled bool
	collated bool
	// escaped is set for text in which each backslash is doubled.
	escaped bool
	// noMonths is set for an INTERVAL of days or less, the only kind that a TIMESTAMP can be shifted by.
	noMonths bool

	needs dependency
	// inputs are the origins that it is computed from, and hazards the operations on the way that can fail.
	inputs, hazards idSet
}

// as keeps what v is computed from, and gives it another type.
func (v value) as(t typeName) value {
	return value{typ: t, collated: v.collated, needs: v.needs, inputs: v.inputs, hazards: v.hazards}
}

func (v value) withMaxAbs(maxAbs float64) value {
	v.maxAbs = maxAbs
	return v
}

// magnitude is an upper bound on v's absolute value.
func (v value) magnitude() float64 {
	return min(cmp.Or(v.maxAbs, math.Inf(1)), cmp.Or(typeRanges[v.typ].neverExceeds, math.Inf(1)))
}

// fits reports whether v is certain to be in the range of its type.
func (v value) fits() bool { return v.maxAbs > 0 && v.maxAbs <= typeRanges[v.typ].alwaysFits }

// isCountLiteral recognises an integer literal that is not negative.
func (v value) isCountLiteral() bool {
	return v.typ == intType && v.literal != nil && !strings.HasPrefix(*v.literal, "-")
}

func (v value) stringLiteral() (string, bool) {
	if v.typ != stringType || v.literal == nil {
		return "", false
	}
	return *v.literal, true
}

func (v value) field(name string) value {
	field := v.as(v.typ.fields()[sqltext.Fold(name)])
	field.unscaled = v.unscaled
	if v.typ == jsonType {
		field.typ = jsonType
	}
	return field
}

func (v value) element() value {
	element := v.as(v.typ.element()).withMaxAbs(v.maxAbs)
	element.unscaled = v.unscaled
	return element
}

// commonType is the one that two values are coerced to.
func commonType(a, b value) typeName {
	switch exact := []typeName{numericType, bigNumericType}; {
	case a.typ == b.typ || b.typ == nullType:
		return a.typ
	case a.typ == nullType:
		return b.typ
	case !a.typ.isNumber() || !b.typ.isNumber():
		return ""
	case a.typ == floatType && a.literal != nil && slices.Contains(exact, b.typ):
		return b.typ
	case b.typ == floatType && b.literal != nil && slices.Contains(exact, a.typ):
		return a.typ
	}
	return numberTypes[max(slices.Index(numberTypes, a.typ), slices.Index(numberTypes, b.typ))]
}

// oneOf gives a value that is any of the choices.
func (p *proof) oneOf(choices ...value) value {
	if len(choices) == 1 {
		return choices[0]
	}
	v := p.combine(choices...)
	v.typ, v.unscaled = nullType, true
	for _, choice := range choices {
		// An earlier FLOAT64 may be a literal, which would take this choice's type.
		if v.typ == floatType && (choice.typ == numericType || choice.typ == bigNumericType) {
			v.typ = ""
		}
		v.typ, v.unscaled, v.needs = commonType(v, choice), v.unscaled && choice.unscaled, min(v.needs, choice.needs)
		if choice.typ != nullType {
			v.maxAbs = max(v.maxAbs, choice.magnitude())
		}
	}
	return v
}

// idSet is a sorted set. It is never changed in place.
type idSet []int

func (a idSet) with(b idSet) idSet {
	if len(a) == 0 {
		return b
	}
	if len(b) == 0 {
		return a
	}
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}
