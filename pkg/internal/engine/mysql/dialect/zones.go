package dialect

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A server knows named zones only if its operator has loaded them, and then only from 1970 to 2038: otherwise CONVERT_TZ gives
// NULL, or its argument. So the SQL carries a zone's offsets itself. Times here are seconds since the year 0, as from TO_SECONDS.

const (
	secondsInHour = 3600
	secondsInDay  = 24 * secondsInHour
	secondsInWeek = 7 * secondsInDay
	epochSeconds  = 719_528 * secondsInDay
)

// converter writes conversions that are right for the times between from and to. Either may be zero.
type converter struct{ from, to time.Time }

// instantOf reads a date or timestamp on a zone's clocks, and gives its seconds in UTC.
func (c converter) instantOf(expr string, zone *time.Location) string {
	seconds := "TO_SECONDS(" + expr + ")"
	return plus(seconds, c.offset(offsetsOf(zone).fromClocks(), seconds))
}

// dateIn gives the date on a zone's clocks at an instant.
func (c converter) dateIn(instant string, zone *time.Location) string {
	return fmt.Sprintf("FROM_DAYS(%s DIV %d)", plus(instant, c.offset(offsetsOf(zone), instant)), secondsInDay)
}

// startOfHour takes from an instant the minutes and seconds that a zone's clocks show.
func (c converter) startOfHour(instant string, zone *time.Location) string {
	// Most changes are of a whole hour, and so drop out.
	lead := c.offset(offsetsOf(zone).withinHour(), instant)
	if lead == "0" {
		return fmt.Sprintf("%s DIV %d * %[2]d", instant, secondsInHour)
	}
	return fmt.Sprintf("%s - MOD(%[1]s + %s, %d)", instant, lead, secondsInHour)
}

func plus(seconds, offset string) string {
	if offset == "0" {
		return seconds
	}
	return "(" + seconds + " + " + offset + ")"
}

// offsets says how many seconds to add to any time.
type offsets struct {
	first   int64
	changes []change
}

// change gives the offset from a time on.
type change struct{ at, offset int64 }

// Every zone follows a yearly rule, or none, from ruleYear on. The 28 years from then have every calendar that a year can have.
const (
	ruleYear  = 2101
	ruleYears = 28
)

func startOfYear(year int) int64 {
	return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).Unix() + epochSeconds
}

// offsetsOf gives those from UTC to a zone's clocks, until the end of the rule's years. Nil is UTC.
func offsetsOf(zone *time.Location) offsets {
	at := time.Date(1, 1, 2, 0, 0, 0, 0, time.UTC).In(cmp.Or(zone, time.UTC))
	_, offset := at.Zone()
	o := offsets{first: int64(offset)}
	for {
		_, end := at.ZoneBounds()
		if end.IsZero() || end.Unix()+epochSeconds >= startOfYear(ruleYear+ruleYears) {
			return o
		}
		if !end.After(at) { // under a rule, package time ends a leap year a day early
			end = at.Add(24 * time.Hour)
		}
		at = end
		_, offset = at.Zone()
		o.add(change{at.Unix() + epochSeconds, int64(offset)})
	}
}

func (o *offsets) add(c change) {
	last := o.first
	if len(o.changes) > 0 {
		last = o.changes[len(o.changes)-1].offset
	}
	if c.offset != last {
		o.changes = append(o.changes, c)
	}
}

// fromClocks gives the offsets that lead back to UTC. A time that came twice is
// the second, and one that was skipped has the offset from before the change.
func (o offsets) fromClocks() offsets {
	back := offsets{first: -o.first}
	for _, c := range o.changes {
		back.add(change{c.at + c.offset, -c.offset})
	}
	return back
}

// withinHour leaves out the whole hours.
func (o offsets) withinHour() offsets {
	rest := func(offset int64) int64 { return (offset%secondsInHour + secondsInHour) % secondsInHour }
	part := offsets{first: rest(o.first)}
	for _, c := range o.changes {
		part.add(change{c.at, rest(c.offset)})
	}
	return part
}

// offset writes that of a time, from only the changes that can matter.
func (c converter) offset(o offsets, seconds string) string {
	const margin = 2 * secondsInDay // no clocks are further from UTC, or from each other
	listed, rule := o.splitAtRule(seconds)
	pieces := []piece{{offset: strconv.FormatInt(o.first, 10)}}
	for i, change := range listed {
		p := piece{change.at, strconv.FormatInt(change.offset, 10)}
		if i == len(listed)-1 && rule != "" {
			p.offset = rule
		}
		switch {
		case !c.from.IsZero() && p.start < c.from.Unix()+epochSeconds-margin:
			pieces[0] = p
		case c.to.IsZero() || p.start < c.to.Unix()+epochSeconds+margin:
			pieces = append(pieces, p)
		}
	}
	return choose(pieces, seconds)
}

// piece is the SQL of the offset from a time until the next piece. The first has no start.
type piece struct {
	start  int64
	offset string
}

// choose finds a time among the pieces with INTERVAL. Since few offsets differ, a string has a letter for that of each.
func choose(pieces []piece, seconds string) string {
	if len(pieces) == 1 {
		return pieces[0].offset
	}
	var starts, distinct []string
	var letters []byte
	for _, p := range pieces {
		if !slices.Contains(distinct, p.offset) {
			distinct = append(distinct, p.offset)
		}
		starts = append(starts, strconv.FormatInt(p.start, 10))
		letters = append(letters, byte('A'+slices.Index(distinct, p.offset))) //nolint:gosec // no zone has had 26 offsets
	}
	place := "INTERVAL(" + seconds + ", " + strings.Join(starts[1:], ",") + ") + 1"
	if len(letters) > len(distinct) {
		place = fmt.Sprintf("ASCII(MID('%s', %s, 1)) - %d", letters, place, 'A'-1)
	}
	return "CAST(ELT(" + place + ", " + strings.Join(distinct, ", ") + ") AS SIGNED)"
}
