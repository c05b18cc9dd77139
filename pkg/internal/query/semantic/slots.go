package semantic

import (
	"slices"
	"sort"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/query/calendar"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// With frames, a row may count in several periods. To find them by an equality join, time is divided into numbered slots,
// so that each range which a frame reads is some slots in a row. A slot is a month, a day or another unit.
//
// A few cuts also divide time, into segments. There is one wherever a range ends inside a unit, as at an until in the middle
// of a month. A long stretch in which no range ends, such as all the past for window: all, is a segment of a single slot.
//
// All arithmetic on the calendar is done here in Go, so it is the same on every engine. The SQL gets its result
// as a few runs of integers (runs.go).

// noTime is the slot, and the period's ordinal, of a row whose time is NULL. It lies before the year 1 in any unit.
const noTime = -2_000_000_000

// slotting divides the time that some frames of one source read.
type slotting struct {
	// timeline is the request's, but in UTC for a date, whose ranges are rounded to dates first.
	timeline
	frames []frame
	// ranges has, for each frame, the range of each period.
	ranges [][]calendar.Range
	// read holds all those ranges. It is open at an end where there are no further rows to leave out.
	read calendar.Range
	// unit is empty if there are only cuts.
	unit calendar.Unit
	cuts []time.Time
	// segments has one more than cuts.
	segments []segment
	// stretches are the segments of many units that are a single slot. An aggregation by slot still has a row for each unit.
	stretches []calendar.Range
	// keepsNull is set when rows without a time are a period of their own, as in a request without frames.
	keepsNull bool
}

// segment numbers its slots: by the unit's ordinal plus offset or, if it is a single one, by offset alone.
type segment struct {
	isOneSlot bool
	offset    int64
}

func (q *Query) newSlotting(rows *source, frames []frame, periods []period) *slotting {
	s := &slotting{timeline: q.timeline, frames: frames, read: calendar.Range{Start: calendar.Ending, End: calendar.Beginning}}
	isDate := rows.time.valueType.Kind == schema.Date
	// The extent is that of the rows which the filters keep, and a balance's first time may be that of an earlier one.
	startsAtExtent := !q.hasSince() && rows.balance != config.BalanceFirst
	for _, f := range frames {
		ranges := make([]calendar.Range, len(periods))
		for i, p := range periods {
			r := f.rangeFor(q.calendar, p.own)
			if startsAtExtent {
				r = r.Within(calendar.Range{Start: q.extent.Start, End: calendar.Ending})
			}
			if isDate {
				r = asDates(r, q.calendar.Zone)
			}
			if ranges[i] = r; !r.IsEmpty() {
				s.read = hull(s.read, r)
			}
		}
		s.ranges = append(s.ranges, ranges)
	}
	readsOwnPeriod := positionOf(nil, frames) >= 0
	if startsAtExtent {
		s.read.Start = calendar.Beginning
	}
	if !q.hasUntil() && (readsOwnPeriod || !s.read.End.Before(q.extent.End)) {
		s.read.End = calendar.Ending
	}
	s.keepsNull = readsOwnPeriod && !q.hasSince() && !q.hasUntil() && rows.balance == ""
	if isDate {
		s.calendar.Zone = time.UTC
	}
	s.divide(isDate)
	return s
}

func asDates(r calendar.Range, zone *time.Location) calendar.Range {
	dates := calendar.Range{Start: calendar.DayBound(r.Start, zone), End: calendar.DayBound(r.End, zone)}
	if r.Start.Equal(calendar.Beginning) {
		dates.Start = calendar.Beginning
	}
	return dates
}

// divide chooses the unit and the cuts, and numbers the slots.
func (s *slotting) divide(isDate bool) {
	var bounds []time.Time
	for _, r := range slices.Concat(s.ranges...) {
		if !r.IsEmpty() {
			bounds = append(bounds, r.Start, r.End)
		}
	}
	bounds = sortedOnce(bounds)
	// A bound needs a cut only if it may have rows on both sides.
	s.cuts = slices.DeleteFunc(slices.Clone(bounds), func(b time.Time) bool { return b.Equal(s.read.Start) || b.Equal(s.read.End) })
	if s.grain != "" {
		s.chooseUnit(slices.DeleteFunc(slices.Clone(bounds), calendar.Beginning.Equal), isDate)
		s.stretches = s.longStretches(bounds)
	}
	for _, stretch := range s.stretches {
		s.cuts = append(s.cuts, stretch.Start, stretch.End)
	}
	s.cuts = slices.DeleteFunc(sortedOnce(s.cuts), s.read.Start.Equal)
	for i, start := range append([]time.Time{s.read.Start}, s.cuts...) {
		isStretch := slices.ContainsFunc(s.stretches, func(r calendar.Range) bool { return r.Start.Equal(start) })
		next := segment{isOneSlot: s.unit == "" || isStretch}
		if i > 0 {
			next.offset = s.slotAt(start.Add(-1)) + s.step() - s.slotIn(next, start)
		}
		s.segments = append(s.segments, next)
	}
}

func sortedOnce(times []time.Time) []time.Time {
	slices.SortFunc(times, time.Time.Compare)
	return slices.CompactFunc(times, time.Time.Equal)
}

// chooseUnit takes the first that leaves no more of the cuts than since and until can cause.
func (s *slotting) chooseUnit(bounds []time.Time, isDate bool) {
	zone, inner := s.calendar.Zone, s.cuts
	for _, unit := range []calendar.Unit{s.grain, calendar.Month, calendar.Day, calendar.Hour, calendar.Minute} {
		if isFinerThanDay(unit) && isDate {
			continue
		}
		if s.unit, s.calendar.Zone = unit, zone; isFinerThanDay(unit) && len(bounds) > 0 {
			s.calendar.Zone = calendar.ZoneOfEvenHours(zone, bounds[0], bounds[len(bounds)-1])
		}
		s.cuts = slices.DeleteFunc(slices.Clone(inner), func(bound time.Time) bool { return s.calendar.Period(bound, unit).Start.Equal(bound) })
		if len(s.cuts) <= 2*len(s.frames)+1 {
			return
		}
	}
}

// longStretches lists the first few times between two bounds that have many slots, and that a frame reads for every period.
func (s *slotting) longStretches(bounds []time.Time) (stretches []calendar.Range) {
	const manySlots = 100
	shared := make([]calendar.Range, len(s.ranges))
	for i, ranges := range s.ranges {
		shared[i] = calendar.Range{Start: calendar.Beginning, End: calendar.Ending}
		for _, r := range ranges {
			if !r.IsEmpty() {
				shared[i] = shared[i].Within(r)
			}
		}
	}
	for i := 1; i < len(bounds) && len(stretches) < 2*len(s.frames); i++ {
		stretch := calendar.Range{Start: bounds[i-1], End: bounds[i]}
		isShared := slices.ContainsFunc(shared, func(r calendar.Range) bool { return !r.Within(stretch).IsEmpty() })
		if stretch.Start.Equal(calendar.Beginning) || isShared && s.ordinalAt(stretch.End)-s.ordinalAt(stretch.Start) > manySlots*s.step() {
			stretches = append(stretches, stretch)
		}
	}
	return stretches
}

// step is the difference between one slot's number and the next.
func (s *slotting) step() int64 {
	size, _ := s.unit.Size()
	return int64(size)
}

func (s *slotting) ordinalAt(t time.Time) int64 {
	return s.calendar.Ordinal(s.calendar.Period(t, s.unit))
}

func (s *slotting) slotAt(t time.Time) int64 {
	return s.slotIn(s.segments[sort.Search(len(s.cuts), func(i int) bool { return s.cuts[i].After(t) })], t)
}

func (s *slotting) slotIn(segment segment, t time.Time) int64 {
	if segment.isOneSlot {
		return segment.offset
	}
	return s.ordinalAt(t) + segment.offset
}

// spansOf gives the slots that one of the frames reads for each period. A period that reads none is left out.
func (s *slotting) spansOf(f frame, periods []period) (spans []span) {
	position := positionOf(f, s.frames)
	for i, r := range s.ranges[position] {
		if !r.IsEmpty() {
			first := s.slotAt(r.Start)
			spans = append(spans, span{int64(position), periods[i].ordinal, first, (s.slotAt(r.End.Add(-1))-first)/s.step() + 1})
		}
	}
	if f == nil && s.keepsNull {
		spans = append(spans, span{int64(position), noTime, noTime, 1})
	}
	return spans
}

// readsStretch reports whether one of the frames reads any of the stretches.
func (s *slotting) readsStretch(f frame) bool {
	return slices.ContainsFunc(s.ranges[positionOf(f, s.frames)], func(r calendar.Range) bool {
		return slices.ContainsFunc(s.stretches, func(stretch calendar.Range) bool { return !r.Within(stretch).IsEmpty() })
	})
}

// islands lists the stretches of time that are read, if there are a few with gaps between, as for a month and the same a year before.
func (s *slotting) islands() (islands []calendar.Range) {
	const most = 4
	ranges := slices.DeleteFunc(slices.Concat(s.ranges...), calendar.Range.IsEmpty)
	slices.SortFunc(ranges, func(a, b calendar.Range) int { return a.Start.Compare(b.Start) })
	for _, r := range ranges {
		if last := len(islands) - 1; last >= 0 && !r.Start.After(islands[last].End) {
			islands[last] = hull(islands[last], r)
		} else {
			islands = append(islands, r)
		}
	}
	if len(islands) < 2 || len(islands) > most || s.keepsNull {
		return nil
	}
	return islands
}
