package saved

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/policy/masknotice"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

func (w *writer) site(s *site) (edit, error) {
	var sql, traced []string
	for i, given := range w.given[s.parameter] {
		if s.countsRows && isNegative(given.Text) {
			return edit{}, invalid("%s counts rows, so it cannot be negative", s.parameter.Name)
		}
		value, err := w.typed(s, given)
		switch {
		case w.isSample && isAnyText(given):
			value = sampleOf(w.types[s.comparison], given)
		case err != nil && w.isSample:
			value = given
		case err != nil:
			return edit{}, invalid("%s: %v", s.parameter.Name, err)
		}
		sql, traced = append(sql, w.value(s, i, value)), append(traced, "0")
		if masknotice.IsPseudonym(given.Text) {
			traced[i] = sqltext.QuoteString(given.Text)
		}
	}
	e := edit{s.Span, strings.Join(sql, ", "), strings.Join(traced, ", ")}
	switch {
	case s.needsParens:
		e.sql = "(" + e.sql + ")"
	case s.isOutput:
		alias := " AS " + w.Guard.Dialect.Quote(s.parameter.Name)
		e.sql, e.traced = e.sql+alias, e.traced+alias
	}
	return e, nil
}

func (w *writer) value(s *site, index int, value schema.Value) string {
	if s.countsRows {
		// Not every engine takes a bound text here, even with a cast. These are the digits of a parsed integer.
		return value.Text
	}
	d, key := w.Guard.Dialect, spelling{parameter: s.parameter, index: index, kind: value.Type.Kind, isCast: s.lacksContext}
	if s.comparison != nil {
		key.column = strings.Join(s.comparison.path, ".")
	}
	if w.spelled[key] == "" {
		w.spelled[key] = w.spell(value)
	}
	sql := w.spelled[key]
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(value.Text, "-"), ".")
	// Like its literal, a number must be narrow: for an engine to find the operator in day + 7, or to keep a decimal's digits.
	switch _, tooWide := strconv.ParseInt(value.Text, 10, 32); {
	case d.Traits().TypedPlaceholders:
	case value.Type.Kind == schema.Text && s.lacksContext:
		return d.AsText(sql, value.Type)
	case value.Type.Kind == schema.Integer && s.comparison == nil && tooWide == nil:
		return sqltext.Cast(sql, "INTEGER")
	case value.Type.Kind == schema.Integer && s.comparison == nil:
		return sqltext.Cast(sql, "BIGINT")
	case value.Type.Kind == schema.Decimal && d.Traits().NarrowDecimals:
		return sqltext.Cast(sql, fmt.Sprintf("DECIMAL(%d,%d)", len(whole)+len(fraction), len(fraction)))
	case w.readsTimes(s.comparison):
		return dialect.TypingOf(d).ComparedValue(sql, &value, "", value.Type)
	}
	return sql
}

// maxDecimalDigits is what each side of the point may have for an exact type to hold a number.
const maxDecimalDigits = 18

// typed gives a value the type that its literal would take at the site.
func (w *writer) typed(s *site, value schema.Value) (schema.Value, error) {
	traits := w.Guard.Dialect.Traits()
	column, known := w.types[s.comparison]
	switch kind := value.Type.Kind; {
	case kind == schema.Decimal:
		return typedNumber(value, s.comparison != nil, column), nil
	case kind == schema.Text && known && traits.Typing == nil && (column.Kind.IsNumber() || column.Kind == schema.UUID):
		return schema.Parse(value.Text, column)
	case kind == schema.Text && column.Kind.IsCalendar() && traits.Typing == nil && traits.AtUTC == nil:
		return schema.Parse(value.Text, column)
	case !kind.IsCalendar():
	case traits.Typing != nil && kind == schema.Instant: // text in UTC, as the engine's own functions write it
		return schema.Parse(value.Text, schema.Type{Kind: schema.Timestamp})
	case traits.Typing != nil || traits.AtUTC != nil && kind != schema.Instant: // the engine reads it in its session's zone
	case known && column.Kind.IsCalendar():
		return schema.Parse(value.Text, schema.Type{Kind: column.Kind})
	case kind == schema.Timestamp:
		return schema.Parse(value.Text, schema.Type{Kind: schema.Instant})
	}
	return value, nil
}

func typedNumber(value schema.Value, isCompared bool, column schema.Type) schema.Value {
	whole, fraction, _ := strings.Cut(value.Text, ".")
	switch {
	case column.Kind == schema.Float:
		value.Type = column
	case len(whole) > maxDecimalDigits || len(fraction) > maxDecimalDigits:
		value.Type.Kind = schema.Float
	case fraction == "" && isCompared:
		value.Type.Kind = schema.Integer
	case fraction == "": // so that a division by it keeps its fraction
		value.Text += ".0"
	}
	return value
}

// readsTimes reports whether a comparison is of a column with dates, times or booleans, on an engine that stores those in many spellings.
func (w *writer) readsTimes(c *comparison) bool {
	return c != nil && !c.isPattern && w.Guard.Dialect.Traits().Typing != nil && !slices.ContainsFunc(c.others, func(operand nodes) bool {
		if s := operand.site(); s != nil {
			kind := w.given[s.parameter][0].Type.Kind
			return !kind.IsCalendar() && (kind != schema.Bool || w.types[c].Kind != schema.Bool)
		}
		return operand.path() == nil
	})
}

// readTimes makes the columns of such a comparison fit its values.
func (w *writer) readTimes(c *comparison) (edits []edit) {
	if !w.readsTimes(c) {
		return nil
	}
	columns, t := []sqltext.Span{c.column}, schema.Type{}
	for _, operand := range c.others {
		if s := operand.site(); s != nil {
			t = w.given[s.parameter][0].Type
		} else {
			columns = append(columns, operand.span())
		}
	}
	for _, span := range columns {
		column := w.blank[span.Start:span.End]
		edits = append(edits, edit{span, w.Guard.Dialect.Traits().Typing.ComparedColumn(column, t), column})
	}
	return edits
}
