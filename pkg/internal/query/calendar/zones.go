package calendar

import "time"

// Wall returns what the zone's clocks show at t.
func Wall(t time.Time, zone *time.Location) time.Time { return t.UTC().Add(offsetAt(t, zone)) }

// Instant returns the first moment at which the zone's clocks show wall, or that at which they skip it.
func Instant(wall time.Time, zone *time.Location) time.Time {
	// time.Date does not say which of two moments it picks, so try the offsets of the days before and after.
	early, late := wall.Add(-offsetAt(wall.AddDate(0, 0, -1), zone)), wall.Add(-offsetAt(wall.AddDate(0, 0, 1), zone))
	switch {
	case Wall(early, zone).Equal(wall):
		return early
	case Wall(late, zone).Equal(wall):
		return late
	}
	change, _ := early.In(zone).ZoneBounds()
	return change.UTC()
}

// WallBound returns the least wall time that means t or later, where one that the clocks show twice means the second.
func WallBound(t time.Time, zone *time.Location) time.Time {
	if _, change := t.In(zone).ZoneBounds(); change.After(t) && Wall(change, zone).Before(Wall(t, zone)) {
		return Wall(change, zone)
	}
	return Wall(t, zone)
}

// DayBound returns the first date whose day starts at t or later.
func DayBound(t time.Time, zone *time.Location) time.Time {
	day := midnight(Wall(t, zone))
	for Instant(day, zone).Before(t) { // twice, where the clocks went back over midnight
		day = day.AddDate(0, 0, 1)
	}
	return day
}

// UnclearMidnights lists the dates whose midnight the clocks show twice, or jump over, at a change between two times.
func UnclearMidnights(zone *time.Location, from, to time.Time) (dates []time.Time) {
	for t := from; t.Before(to); {
		_, change := t.In(zone).ZoneBounds()
		if change.IsZero() || !change.Before(to) {
			break
		} else if !change.After(t) { // ZoneBounds ends a leap year a day early
			t = t.Add(time.Hour)
			continue
		}
		left, reached := change.UTC().Add(offsetAt(t, zone)), Wall(change, zone)
		if date := midnight(left.Add(-1)); !date.Before(reached) {
			dates = append(dates, date)
		} else if date := midnight(reached.Add(-1)); date.After(left) {
			dates = append(dates, date)
		}
		t = change
	}
	return dates
}

// ZoneOfEvenHours returns a zone in which all hours between two times are equally long. That is the given one
// only if its hours are, and do not start with those of UTC.
func ZoneOfEvenHours(zone *time.Location, from, to time.Time) *time.Location {
	lead := offsetAt(from, zone) % time.Hour
	// No zone has changed by a part of an hour and back within a month.
	for t := to; lead != 0 && t.After(from); t = t.AddDate(0, -1, 0) {
		if (offsetAt(t, zone)-lead)%time.Hour != 0 {
			return time.UTC
		}
	}
	if lead == 0 || lead%time.Minute != 0 {
		return time.UTC
	}
	return zone
}

func offsetAt(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

func midnight(wall time.Time) time.Time { return wall.Truncate(24 * time.Hour) }
