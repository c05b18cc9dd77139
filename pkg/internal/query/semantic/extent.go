package semantic

import (
	"encoding/json"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/query/calendar"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// ExtentQueries find the periods of the first and the last row, where frames need them and since or until is absent.
// Read them all before Plan.
func (q *Query) ExtentQueries() (queries []SideQuery) {
	if !q.hasFrames() || q.hasSince() && q.hasUntil() {
		return nil
	}
	for _, rows := range q.sources {
		p, w := q.newPlanner(rows), printer{dialect: q.model.Dialect}
		p.planRowFilters()
		// Where no unreadable value can decide which rows are read, the same scan counts those values.
		rows.isChecked = !q.hasSince() && !q.hasUntil() && w.unreadableChecks(&p.aggregation) == nil
		p.time = p.planTime()
		p.where = append(q.within(p.time, q.bounds), p.where...)
		var checks []unreadableCheck
		if rows.isChecked {
			for _, t := range rows.terms {
				p.planTypedReads(t.aggregate)
			}
			checks = w.unreadableChecks(&p.aggregation)
		}
		queries = append(queries, SideQuery{
			SQL: func(value WriteValue) string {
				return q.extentSQL(printer{dialect: w.dialect, value: value}, &p.aggregation, checks)
			},
			Read: func(rows []byte) ([]string, error) { return nil, q.readExtent(rows, checks, q.extentGrain(p.time)) },
		})
	}
	return queries
}

// extentGrain is no finer than a day for a date, so that the calendar says when that day starts: see dayStarts.
func (q *Query) extentGrain(time operand) calendar.Unit {
	if time.valueType.Kind == schema.Date && isFinerThanDay(q.grain) {
		return calendar.Day
	}
	return q.grain
}

// extentSQL gives each check's count, and then two columns for each end: whether there is a time, and the ordinal of its period.
func (q *Query) extentSQL(w printer, a *aggregation, checks []unreadableCheck) string {
	var ends, outputs []string
	time, grain := a.time, q.extentGrain(a.time)
	for i, check := range checks {
		outputs = append(outputs, "unreadable_"+strconv.Itoa(i))
		ends = append(ends, check.count()+" AS "+outputs[i])
	}
	add := func(function, alias string) {
		ends = append(ends, function+"("+w.compared(time)+") AS "+alias)
		start := w.dialect.StartOfPeriod(alias, time.valueType, *q.periodsOf(time, grain, schema.Timestamp))
		ordinal := w.dialect.Ordinal(start, schema.Timestamp, dialect.Grain(grain.Base()))
		outputs = append(outputs, "CASE WHEN "+alias+" IS NULL THEN 0 ELSE 1 END", ordinal)
	}
	if !q.hasSince() {
		add("min", "earliest")
	}
	if !q.hasUntil() {
		add("max", "latest")
	}
	return "SELECT " + strings.Join(outputs, ", ") + " FROM (SELECT " + strings.Join(ends, ", ") + w.from(a) + w.where(a) + ") AS extent"
}

func (q *Query) readExtent(rows []byte, checks []unreadableCheck, grain calendar.Unit) error {
	var decoded [1][]*int64
	if err := json.Unmarshal(rows, &decoded); err != nil {
		return err
	}
	for i, check := range checks {
		q.notices = append(q.notices, check.notices(*decoded[0][i])...)
	}
	for end := decoded[0][len(checks):]; len(end) >= 2 && *end[0] == 1; end = end[2:] {
		var period calendar.Range
		onCalendar := end[1] != nil
		if onCalendar {
			period, onCalendar = q.calendar.PeriodOfOrdinal(*end[1], grain)
		}
		if !onCalendar {
			return invalid("some rows have a time outside the years 1 to 9999, so give both since and until")
		}
		q.extent = hull(q.extent, q.calendar.Period(period.Start, q.grain))
	}
	return nil
}

// hull returns the least range that holds two others.
func hull(a, b calendar.Range) calendar.Range {
	if b.Start.Before(a.Start) {
		a.Start = b.Start
	}
	if b.End.After(a.End) {
		a.End = b.End
	}
	return a
}
