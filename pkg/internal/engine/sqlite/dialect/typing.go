package dialect

import (
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Untyped implements dialect.Typing.
func (Dialect) Untyped(t schema.Type) bool {
	return t.Name != "" && TypeOf(t.Name).Kind == schema.Text && Affinity(t.Name) != "text"
}

func isTemporal(kind schema.Kind) bool { return kind.IsCalendar() || kind == schema.Time }

// ComparedColumn implements dialect.Typing. The engine has no type for times or
// booleans, and each program that writes a file spells them in its own way.
func (d Dialect) ComparedColumn(column string, t schema.Type) string {
	switch {
	case t.Kind.IsCalendar():
		return julianDay(column)
	case t.Kind == schema.Time:
		return "julianday(" + column + ", 'auto')"
	case t.Kind == schema.Bool:
		return "CASE lower(" + column + ") WHEN '1' THEN 1 WHEN '0' THEN 0 " +
			"WHEN 'true' THEN 1 WHEN 'false' THEN 0 WHEN 't' THEN 1 WHEN 'f' THEN 0 END"
	case t.Kind == schema.UUID:
		return column + " COLLATE NOCASE"
	case t.Kind.IsNumber() && d.Untyped(t):
		return "CASE WHEN " + isNumericText(column) + " THEN " + sqltext.Cast(column, "NUMERIC") + " END"
	}
	return column
}

// TypeTest implements dialect.Typing. A column that is declared as a number may
// hold text, such as the empty cells of a CSV file, which is greater than every number.
func (d Dialect) TypeTest(column string, t schema.Type) string {
	if !t.Kind.IsNumber() || d.Untyped(t) {
		return ""
	}
	return "typeof(" + column + ") IN ('integer', 'real', 'null')"
}

// infinity is below all text and blobs. Comparing with it is several times as quick as typeof.
// A plus before the column keeps its text from being converted.
const infinity = "9e999"

// valueOrNull reads a column as t, at the cost of its index.
func (d Dialect) valueOrNull(column string, t schema.Type) string {
	if d.TypeTest(column, t) != "" {
		return "CASE WHEN +" + column + " <= " + infinity + " THEN " + column + " END"
	}
	return d.ComparedColumn(column, t)
}

// Unreadable implements dialect.Typing.
func (d Dialect) Unreadable(column string, t schema.Type) string {
	switch {
	case d.TypeTest(column, t) != "":
		return "+" + column + " > " + infinity
	case isTemporal(t.Kind), t.Kind == schema.Bool, t.Kind.IsNumber():
		return "(" + column + " IS NOT NULL AND " + d.ComparedColumn(column, t) + " IS NULL)"
	}
	return ""
}

// TextAsTime implements dialect.Typing.
func (Dialect) TextAsTime(column string, kind schema.Kind) string {
	if kind == schema.Date {
		return "date(read_time(" + column + "))"
	}
	return "datetime(read_time(" + column + "))"
}

// ComparedValue implements dialect.Typing. Text never equals a number, so beside
// an untyped column a value becomes a number in the rows that hold one.
func (d Dialect) ComparedValue(value string, known *schema.Value, column string, t schema.Type) string {
	mayBeNumber := known == nil || strings.ContainsAny(known.Text, "0123456789")
	switch {
	case isTemporal(t.Kind):
		return "julianday(" + value + ")"
	case t.Kind == schema.Text && d.Untyped(t) && mayBeNumber:
		return "CASE WHEN typeof(" + column + ") IN ('integer', 'real') AND " + isNumericText(value) +
			" THEN " + sqltext.Cast(value, "NUMERIC") + " ELSE " + value + " END"
	}
	return value
}

// isNumericText relies on = converting only text that is wholly a number, where
// a cast takes any prefix.
func isNumericText(expr string) string { return sqltext.Cast(expr, "NUMERIC") + " = " + expr }
