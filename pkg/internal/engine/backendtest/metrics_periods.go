package backendtest

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// awkwardTimes lie around leap days, the ends of years, and changes of the clocks in periodZones, both in UTC and on those clocks.
var awkwardTimes = []string{
	"2024-02-28 23:30:00", "2024-02-29 18:29:59.999999", "2024-02-29 18:30:00", "2000-02-29 12:00:00", "2100-02-28 23:00:00",
	"2020-12-31 23:59:59.999999", "2021-01-03 23:00:00", "2024-03-31 22:00:00", "2024-05-31 12:00:00", "2023-01-31 01:02:03",
	"1969-12-31 23:59:59.5", "1970-01-01 00:00:00", "1968-02-29 23:45:30", "1925-06-30 23:10:00",
	// Berlin.
	"2024-03-31 00:59:59", "2024-03-31 01:00:00", "2024-03-31 02:30:00", "2024-10-27 00:30:00", "2024-10-27 01:30:00", "2024-10-27 02:00:00",
	"2024-10-27 02:59:59", "2024-10-27 03:00:00",
	// São Paulo skipped midnight, and had the day's last hour twice.
	"2018-11-04 00:30:00", "2018-11-04 02:59:59", "2018-11-04 03:00:00", "2018-02-17 23:30:00", "2018-02-18 01:30:00", "2018-02-18 02:30:00",
	// Lord Howe Island moves by half an hour.
	"2024-04-06 14:45:00", "2024-04-06 15:10:00", "2024-04-06 15:30:00", "2024-04-07 01:15:00", "2024-04-07 01:45:00",
	"2024-10-05 15:29:00", "2024-10-05 15:40:00", "2024-10-06 02:15:00",
}

// periodZones holds pairs of a stored zone and that of the periods.
var periodZones = [][2]string{
	{"UTC", "UTC"}, {"UTC", "Europe/Berlin"}, {"UTC", "America/Sao_Paulo"}, {"UTC", "Asia/Kolkata"}, {"UTC", "Australia/Lord_Howe"},
	{"Europe/Berlin", "UTC"}, {"Europe/Berlin", "Europe/Berlin"}, {"America/Sao_Paulo", "Asia/Kolkata"},
	{"Australia/Lord_Howe", "Australia/Lord_Howe"},
}

const instantType = "TIMESTAMP WITH TIME ZONE"

func (s *metricSuite) periods() {
	for _, typeName := range append([]string{"DATE", "TIMESTAMP", instantType}, s.TimeTypes...) {
		var values []string
		var times []time.Time
		for _, text := range awkwardTimes {
			at, _ := time.Parse(time.DateTime, text)
			switch {
			case typeName == instantType && s.HasNarrowInstants && (at.Unix() < 1 || at.Unix() > math.MaxInt32):
				continue
			case typeName == "DATE":
				at, text = at.Truncate(24*time.Hour), text[:len(time.DateOnly)]
			case strings.HasSuffix(typeName, "_S"), strings.HasSuffix(typeName, "_MS"):
				text = text[:len(time.DateTime)]
			case strings.HasSuffix(typeName, "_NS") && strings.Contains(text, "."):
				text += "999"
			}
			if typeName == instantType {
				text += "+00:00"
			}
			values, times = append(values, "'"+text+"'"), append(times, at)
		}
		if s.HasInfinity {
			values = append(values, "'infinity'", "'-infinity'")
		}
		s.store("periods", typeName, append(values, "NULL"), func(t *testing.T, column storedColumn) {
			for _, zones := range periodZones {
				if zones[0] == "UTC" || column.Kind == schema.Timestamp {
					s.checkPeriods(t, column, times, periodsIn(column.Kind, zoneNamed(zones[0]), zoneNamed(zones[1])))
				}
			}
		})
	}
}

func periodsIn(kind schema.Kind, stored, zone *time.Location) (all []dialect.Periods) {
	kinds := []schema.Kind{schema.Timestamp}
	if kind == schema.Date || kind == schema.Instant && zone == time.UTC {
		kinds = append(kinds, kind)
	}
	shifts := map[dialect.Grain][]int{"week": {6}, "quarter": {1, 11}, "year": {3}}
	for _, resultKind := range kinds {
		for _, grain := range dialect.Grains {
			for _, shift := range append([]int{0}, shifts[grain]...) {
				all = append(all, dialect.Periods{Grain: grain, Shift: shift, Zone: zone, Stored: stored, Kind: resultKind})
			}
		}
	}
	return all
}

// checkPeriods checks each start, its ordinal, and the way back from that.
func (s *metricSuite) checkPeriods(t *testing.T, column storedColumn, times []time.Time, all []dialect.Periods) {
	d := s.Dialect
	var starts, exprs []string
	for i, p := range all {
		start, unit := fmt.Sprint("s", i), unitOf(p.Grain)
		starts = append(starts, d.StartOfPeriod("t.v", column.Type, p)+" AS "+start)
		ordinal := d.Ordinal(start, p.Kind, unit)
		exprs = append(exprs, start, ordinal, d.FromOrdinal(ordinal, p.Kind, unit), d.Ordinal(start, p.Kind, "month"))
	}
	rows := s.cells(t, exprs, " FROM (SELECT id, "+strings.Join(starts, ", ")+column.from+") AS starts ORDER BY id")
	for i, p := range all {
		for row, cells := range rows {
			want := []string{"null", "null", "null", "null"}
			if row < len(times) {
				start := startOfPeriod(times[row], column.Kind, p)
				text := start.Format(timeLayouts[p.Kind])
				if d.Traits().LacksComputedInstants {
					text = strings.TrimSuffix(text, "Z")
				}
				want = []string{text, ordinalOf(start, unitOf(p.Grain)), text, ordinalOf(start, "month")}
			} else if row < len(rows)-1 {
				want[0] = []string{"infinity", "-infinity"}[row-len(times)]
			}
			if got := cells[i*len(want):][:len(want)]; !slices.Equal(got, want) {
				t.Errorf("row %d: %s\n got %q\nwant %q", row, starts[i], got, want)
				break
			}
		}
	}
}

var timeLayouts = map[schema.Kind]string{schema.Date: time.DateOnly, schema.Timestamp: "2006-01-02T15:04:05", schema.Instant: time.RFC3339}

func unitOf(grain dialect.Grain) dialect.Grain {
	switch grain {
	case "minute", "hour":
		return "minute"
	case "day", "week":
		return "day"
	}
	return "month"
}

func ordinalOf(start time.Time, unit dialect.Grain) string {
	switch unit {
	case "minute":
		return strconv.FormatInt(start.Truncate(time.Minute).Unix()/60, 10)
	case "day":
		return strconv.FormatInt(start.Unix()/86_400, 10)
	}
	return strconv.Itoa((start.Year()-1970)*12 + int(start.Month()) - 1)
}

// startOfPeriod takes and gives a timestamp as that time in UTC.
func startOfPeriod(value time.Time, kind schema.Kind, p dialect.Periods) time.Time {
	local := value.In(p.Zone)
	switch {
	case kind == schema.Date && (p.Kind == schema.Date || unitOf(p.Grain) != "minute"):
		local = value
	case kind == schema.Date:
		local = instantOn(value, p.Zone).In(p.Zone)
	case kind == schema.Timestamp:
		local = instantOn(value, p.Stored).In(p.Zone)
	}
	switch p.Grain {
	case "minute":
		return local.Truncate(time.Minute).UTC()
	case "hour":
		return local.Truncate(time.Second).Add(-time.Duration(local.Minute()*60+local.Second()) * time.Second).UTC()
	}
	for day := time.Date(local.Year(), local.Month(), local.Day(), 0, 0, 0, 0, time.UTC); ; day = day.AddDate(0, 0, -1) {
		months := int(day.Month()) - 1 - p.Shift
		switch {
		case p.Grain == "day", p.Grain == "week" && day.Weekday() == (time.Monday+time.Weekday(p.Shift))%7:
			return day
		case day.Day() == 1 && (p.Grain == "month" || p.Grain == "quarter" && months%3 == 0 || p.Grain == "year" && months == 0):
			return day
		}
	}
}

// instantOn searches for the last instant at which the zone's clocks show a time. A skipped time has the earlier offset.
func instantOn(clock time.Time, zone *time.Location) time.Time {
	offsetAt := func(at time.Time) time.Duration {
		_, seconds := at.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	for offset := -15 * time.Hour; offset < 15*time.Hour; offset += 15 * time.Minute {
		if at := clock.Add(-offset); offsetAt(at) == offset {
			return at
		}
	}
	return clock.Add(-offsetAt(clock.AddDate(0, 0, -1)))
}
