package dialect

import (
	"strconv"
	"strings"
	"time"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// MetricTemplates writes the SQL of metric queries. Replies show that SQL, so the guard accepts all of it from a caller too.
// None of it depends on the session's time zone, and NULL stays NULL.
type MetricTemplates interface {
	// StartOfPeriod gives the start of the period that holds expr, whose kind is a calendar one.
	StartOfPeriod(expr string, t schema.Type, periods Periods) string
	// Ordinal gives, as an integer, the whole minutes, days or months from the start of 1970 to expr, rounded down.
	// expr is a result of StartOfPeriod of that kind. An infinite time gives NULL, or a number outside the years 1 to 9999.
	Ordinal(expr string, kind schema.Kind, unit Grain) string
	// FromOrdinal is the reverse of Ordinal. It writes the time as StartOfPeriod does.
	FromOrdinal(expr string, kind schema.Kind, unit Grain) string
	// Series is a SELECT, which may stand in parentheses as a table, of one integer column n with the values 0 to count - 1.
	Series(count int) string
	// IntegerTable is a SELECT of 1 to 1,000 constant rows of 64-bit integers. The columns' names need no quotes.
	IntegerTable(columns []string, rows [][]int64) string
	// Exact makes a metric's value of type t fit for + - and * with any other number, without losing a digit.
	Exact(expr string, t schema.Type) string
	// Float converts the number expr, which is a result of Exact, Float or arithmetic on those, to double precision.
	Float(expr string) string
	// OnlyValue is an aggregate that gives the value of expr, which is NULL in all rows but at most one. t may be any type.
	OnlyValue(expr string, t schema.Type) string
	// SumOfCounts adds up counts, and has the type of a count.
	SumOfCounts(expr string) string
	// Matches tests the text expr, of type t, against a pattern, whatever the case in any script, and whatever the
	// collation or locale. write writes a value.
	Matches(expr string, t schema.Type, pattern Pattern, write func(schema.Value) string) string
}

// Periods divides time.
type Periods struct {
	Grain Grain
	// Shift moves the start of weeks by 0 to 6 days from Monday, or that of quarters and years by 0 to 11 months from January.
	Shift int
	// Zone is the zone whose clocks the periods follow. Stored is that in which a timestamp without a zone is written,
	// where a time that came twice means the second. A date stands for its midnight in Zone. Nil is UTC.
	Zone, Stored *time.Location
	// Kind is that of the result: Date only for a date, Instant only for an instant and with Zone in UTC, or else Timestamp.
	// A Timestamp is on Zone's clocks for a day or longer. For a minute or hour it is in UTC, since clocks repeat those:
	// an hour starts as long ago as the minutes on Zone's clocks say, and minutes are those of UTC.
	Kind schema.Kind
	// From and To are optional. The query drops all rows that lie outside them, so those may get any period.
	From, To time.Time
}

// Pattern is what Matches looks for.
type Pattern struct {
	Text string
	// Anywhere looks for Text itself as a part. Otherwise Text is a LIKE pattern with no escape character.
	Anywhere bool
}

// IntegerRows writes rows as tuples that start with open. first writes each value of the first row, which gives the columns their types.
func IntegerRows(rows [][]int64, open string, first func(column int, value string) string) string {
	tuples := make([]string, len(rows))
	for i, row := range rows {
		values := make([]string, len(row))
		for column, n := range row {
			if values[column] = strconv.FormatInt(n, 10); i == 0 {
				values[column] = first(column, values[column])
			}
		}
		tuples[i] = open + strings.Join(values, ", ") + ")"
	}
	return strings.Join(tuples, ", ")
}
