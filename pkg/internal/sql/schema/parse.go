package schema

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

var (
	plainNumber = regexp.MustCompile(`^([-+]?)0*([0-9]{1,76})(\.[0-9]{1,76})?$`)
	anyNumber   = regexp.MustCompile(`^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$`)
	uuid        = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

const (
	timeLayout      = "15:04:05.999999"
	timestampLayout = time.DateOnly + " " + timeLayout
)

// Parse reads text as a value to compare with a column of type t. The value
// has a wider type where t would round it, as 2.5 for an integer or noon for a
// date. The error says what was expected, and does not repeat text.
func Parse(text string, t Type) (Value, error) {
	switch t.Kind {
	case Integer, Decimal, Float:
		return parseNumber(text, t)
	case Date, Timestamp, Instant:
		return parseCalendar(text, t)
	case Bool:
		truth, err := strconv.ParseBool(text)
		return checked(Value{t, strconv.FormatBool(truth)}, err == nil, "true or false")
	case Time:
		clock, ok := parseTime(text, time.TimeOnly, "15:04")
		return checked(Value{t, clock.Format(timeLayout)}, ok, "a time such as 14:30:00")
	case UUID:
		text = strings.ToLower(text)
		return checked(Value{t, text}, uuid.MatchString(text), "a UUID")
	case Bytes:
		data, err := base64.StdEncoding.DecodeString(text)
		return checked(Value{t, hex.EncodeToString(data)}, err == nil, "bytes in base64")
	default:
		return checked(Value{t, text}, utf8.ValidString(text) && !strings.Contains(text, "\x00"), "UTF-8 text with no NUL character")
	}
}

func checked(value Value, ok bool, expected string) (Value, error) {
	if !ok {
		return Value{}, errors.New("expected " + expected)
	}
	return value, nil
}

func parseNumber(text string, t Type) (Value, error) {
	// Long lists are mostly of ids, which need no regular expression.
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Value{t, strconv.FormatInt(whole, 10)}, nil
	}
	parts := plainNumber.FindStringSubmatch(text)
	if parts == nil {
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || !anyNumber.MatchString(text) {
			return checked(Value{}, false, "a number")
		}
		parts = plainNumber.FindStringSubmatch(strconv.FormatFloat(number, 'f', -1, 64))
		if parts == nil {
			return Value{Type{Kind: Float}, strconv.FormatFloat(number, 'e', -1, 64)}, nil
		}
	}
	digits := strings.TrimPrefix(parts[1], "+") + parts[2] + strings.TrimSuffix(strings.TrimRight(parts[3], "0"), ".")
	if _, err := strconv.ParseInt(digits, 10, 64); err != nil && t.Kind == Integer {
		t = Type{Kind: Decimal}
	}
	return Value{t, digits}, nil
}

func parseCalendar(text string, t Type) (Value, error) {
	moment, ok := parseTime(strings.Replace(text, " ", "T", 1), time.DateOnly,
		"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04")
	if !ok || moment.Year() < 1 || moment.Year() > 9999 {
		return checked(Value{}, false, "a date or time in ISO 8601, such as 2025-03-01 or 2025-03-01T14:30:00Z")
	}
	switch {
	case t.Kind == Instant:
		return Value{t, moment.Format(timestampLayout) + "+00:00"}, nil
	case t.Kind == Date && moment.Truncate(24*time.Hour).Equal(moment):
		return Value{t, moment.Format(time.DateOnly)}, nil
	case t.Kind == Date:
		t = Type{Kind: Timestamp}
	}
	return Value{t, moment.Format(timestampLayout)}, nil
}

// HasOffset reports whether a time that Parse accepts ends in Z or an offset from UTC.
func HasOffset(text string) bool {
	_, afterHour, _ := strings.Cut(text, ":")
	return strings.ContainsAny(afterHour, "Z+-")
}

func parseTime(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment.UTC(), true
		}
	}
	return time.Time{}, false
}
