package embedded

// #cgo LDFLAGS: -lm
// #include <math.h>
import "C"

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

type function struct {
	name           string
	implementation any
}

// mathFunctions calls the C library, as SQLite's own do. Go's differ in the last
// digit, enough to put floor(log10(1000)) at 2. The engine turns NaN into NULL.
func mathFunctions() []function {
	type double = C.double
	ceiling := rounding(math.Ceil)
	log10 := logarithm(func(x double) double { return C.log10(x) })
	power := binary(func(x, y double) double { return C.pow(x, y) })
	return []function{
		{"acos", unary(func(x double) double { return C.acos(x) })},
		{"acosh", unary(func(x double) double { return C.acosh(x) })},
		{"asin", unary(func(x double) double { return C.asin(x) })},
		{"asinh", unary(func(x double) double { return C.asinh(x) })},
		{"atan", unary(func(x double) double { return C.atan(x) })},
		{"atan2", binary(func(y, x double) double { return C.atan2(y, x) })},
		{"atanh", unary(func(x double) double { return C.atanh(x) })},
		{"ceil", ceiling},
		{"ceiling", ceiling},
		{"cos", unary(func(x double) double { return C.cos(x) })},
		{"cosh", unary(func(x double) double { return C.cosh(x) })},
		{"degrees", unary(func(x double) double { return x * (180 / math.Pi) })},
		{"exp", unary(func(x double) double { return C.exp(x) })},
		{"floor", rounding(math.Floor)},
		{"ln", logarithm(func(x double) double { return C.log(x) })},
		{"log", log10},
		{"log", binary(logToBase)},
		{"log10", log10},
		{"log2", logarithm(func(x double) double { return C.log2(x) })},
		{"mod", binary(func(x, y double) double { return C.fmod(x, y) })},
		{"pi", func() float64 { return math.Pi }},
		{"pow", power},
		{"power", power},
		{"radians", unary(func(x double) double { return x * (math.Pi / 180) })},
		{"sin", unary(func(x double) double { return C.sin(x) })},
		{"sinh", unary(func(x double) double { return C.sinh(x) })},
		{"sqrt", unary(func(x double) double { return C.sqrt(x) })},
		{"tan", unary(func(x double) double { return C.tan(x) })},
		{"tanh", unary(func(x double) double { return C.tanh(x) })},
		{"trunc", rounding(math.Trunc)},
	}
}

func unary(f func(C.double) C.double) func(any) any {
	return func(value any) any {
		if x, ok := floatOf(value); ok {
			return float64(f(C.double(x)))
		}
		return nil
	}
}

func binary(f func(x, y C.double) C.double) func(any, any) any {
	return func(first, second any) any {
		x, firstOK := floatOf(first)
		if y, ok := floatOf(second); ok && firstOK {
			return float64(f(C.double(x), C.double(y)))
		}
		return nil
	}
}

// logarithm is NULL at zero, where f is infinite.
func logarithm(f func(C.double) C.double) func(any) any {
	return unary(func(x C.double) C.double {
		if x <= 0 {
			return C.double(math.NaN())
		}
		return f(x)
	})
}

func logToBase(base, x C.double) C.double {
	if base <= 1 || x <= 0 {
		return C.double(math.NaN())
	}
	return C.log(x) / C.log(base)
}

// rounding leaves an integer an integer.
func rounding(f func(float64) float64) func(any) any {
	return func(value any) any {
		number := numberOf(value)
		if x, ok := number.(float64); ok {
			return f(x)
		}
		return number
	}
}

var numberText = regexp.MustCompile(`^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$`)

// numberOf gives an int64 or a float64, or nil for what does not spell a number.
func numberOf(value any) any {
	switch v := value.(type) {
	case int64, float64:
		return v
	case string:
		v = strings.Trim(v, " \t\n\v\f\r")
		if whole, err := strconv.ParseInt(v, 10, 64); err == nil {
			return whole
		}
		if numberText.MatchString(v) {
			x, _ := strconv.ParseFloat(v, 64) // out of range is infinite
			return x
		}
	}
	return nil
}

func floatOf(value any) (float64, bool) {
	switch v := numberOf(value).(type) {
	case int64:
		return float64(v), true
	case float64:
		return v, true
	}
	return 0, false
}
