package semantic

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/query/calendar"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// timeline is what a request says of time.
type timeline struct {
	calendar calendar.Calendar
	// grain is empty unless the result has a period.
	grain calendar.Unit
	// bounds holds since and until, or else calendar.Beginning and calendar.Ending.
	bounds calendar.Range
	// extent runs from the first row's period to the last row's, as far as the ExtentQueries have been read.
	extent calendar.Range
}

func (t *timeline) hasSince() bool  { return t.bounds.Start.After(calendar.Beginning) }
func (t *timeline) hasUntil() bool  { return t.bounds.End.Before(calendar.Ending) }
func (t *timeline) readsTime() bool { return t.grain != "" || t.hasSince() || t.hasUntil() }

// hasPeriods reports whether there are periods for a frame to start from. Without a grain there is one.
func (t *timeline) hasPeriods() bool { return t.grain != "" || t.hasSince() && t.hasUntil() }

func (q *Query) resolveTimeline(request Request) error {
	zone, err := config.LoadZone(cmp.Or(request.TimeZone, q.model.Calendar.TimeZone))
	if err != nil {
		return invalid("%v", err)
	}
	q.timeline = timeline{
		calendar: calendar.Calendar{Zone: zone, WeekStart: q.model.Calendar.WeekStart, FiscalYearStart: q.model.Calendar.FiscalYearStart},
		grain:    calendar.Unit(strings.ToLower(request.TimeGrain)),
		extent:   calendar.Range{Start: calendar.Ending, End: calendar.Beginning},
	}
	if q.grain != "" && !slices.Contains(calendar.Units, q.grain) {
		return invalid("time_grain %.40q is not one of %v", request.TimeGrain, calendar.Units)
	}
	if q.bounds.Start, err = q.resolveBound("since", request.Since, calendar.Beginning); err != nil {
		return err
	}
	q.bounds.End, err = q.resolveBound("until", request.Until, calendar.Ending)
	return err
}

func (t *timeline) resolveBound(argument, text string, absent time.Time) (time.Time, error) {
	if text == "" {
		return absent, nil
	}
	m, err := t.parseMoment(text)
	if err != nil {
		return absent, invalid("%s is %.40q: %v", argument, text, err)
	}
	return m.instant, nil
}

// moment is a time that a caller wrote.
type moment struct {
	// wall is on the clocks of the request's zone.
	instant, wall time.Time
	isBareDate    bool
}

// parseMoment takes a text without an offset to be in the request's zone.
func (t *timeline) parseMoment(text string) (moment, error) {
	value, err := schema.Parse(text, schema.Type{Kind: schema.Timestamp})
	if err != nil {
		return moment{}, err
	}
	written, err := time.Parse(time.DateTime, value.Text)
	if schema.HasOffset(text) {
		return moment{instant: written, wall: calendar.Wall(written, t.calendar.Zone)}, err
	}
	return moment{instant: calendar.Instant(written, t.calendar.Zone), wall: written, isBareDate: len(text) == len(time.DateOnly)}, err
}

// valueAt gives the value that an operand has at a moment.
func (t *timeline) valueAt(m moment, o operand) schema.Value {
	switch kind := o.valueType.Kind; {
	case kind == schema.Instant:
		return timeValue(m.instant, o.valueType)
	case kind == schema.Date, o.zone.String() == t.calendar.Zone.String():
		return timeValue(m.wall, o.valueType)
	}
	return timeValue(calendar.Wall(m.instant, o.zone), o.valueType)
}

// boundAt gives the least value of an operand that means that instant or a later one.
func (t *timeline) boundAt(instant time.Time, o operand) schema.Value {
	switch o.valueType.Kind {
	case schema.Instant:
		return timeValue(instant, o.valueType)
	case schema.Date:
		return timeValue(calendar.DayBound(instant, t.calendar.Zone), o.valueType)
	}
	return timeValue(calendar.WallBound(instant, o.zone), o.valueType)
}

// firstTime and lastTime bound what SQL can write.
var firstTime, lastTime = time.Time{}, time.Date(10_000, time.January, 1, 0, 0, 0, -1000, time.UTC)

func timeValue(at time.Time, t schema.Type) schema.Value {
	if at.Before(firstTime) {
		at = firstTime
	} else if at.After(lastTime) {
		at = lastTime
	}
	value, _ := schema.Parse(at.Format(time.RFC3339Nano), t) // it reads any time in these years
	return value
}

// periodsOf tells the dialect how to divide an operand's times, into values of that kind.
func (t *timeline) periodsOf(o operand, grain calendar.Unit, kind schema.Kind) *dialect.Periods {
	return &dialect.Periods{
		Grain: dialect.Grain(strings.TrimPrefix(string(grain), "fiscal_")), Shift: t.calendar.Lag(grain),
		Zone: t.calendar.Zone, Stored: o.zone, Kind: kind,
	}
}

// periodsWithin is periodsOf in an aggregation that reads only the rows within r.
func (t *timeline) periodsWithin(r calendar.Range, o operand, grain calendar.Unit, kind schema.Kind) *dialect.Periods {
	periods := t.periodsOf(o, grain, kind)
	if r.Start.After(calendar.Beginning) {
		periods.From = r.Start
	}
	if r.End.Before(calendar.Ending) {
		periods.To = r.End
	}
	return periods
}

// kindOfPeriods is the kind that can hold the periods of all these types.
func (t *timeline) kindOfPeriods(types ...schema.Type) schema.Kind {
	kind := types[0].Kind
	isOther := func(t schema.Type) bool { return t.Kind != kind }
	if slices.ContainsFunc(types, isOther) || kind == schema.Instant && t.calendar.Zone != time.UTC {
		return schema.Timestamp
	}
	return kind
}
