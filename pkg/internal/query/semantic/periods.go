package semantic

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"warehouse-mcp/pkg/internal/query/calendar"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// periodsSeen tells which of the periods that need a notice the result has.
type periodsSeen struct{ cutBySince, cutByUntil, unfinished bool }

// TimeZone names the zone of the result's periods. It is empty for UTC, and without periods.
func (p *Plan) TimeZone() string {
	if q := p.query; q.grain != "" && q.calendar.Zone != time.UTC {
		return q.calendar.Zone.String()
	}
	return ""
}

// CharsAddedPerRow bounds what Localize adds.
func (p *Plan) CharsAddedPerRow() int {
	switch {
	case p.TimeZone() != "":
		return len("+01:00")
	case p.addsZ():
		return len("Z")
	}
	return 0
}

// addsZ reports whether the periods are instants that the engine gives as timestamps.
func (p *Plan) addsZ() bool {
	return p.query.grain != "" && p.dialect.Traits().LacksComputedInstants && p.query.periodKind() == schema.Instant
}

// Localize writes the periods in some of the result's rows with their zone's offset, and notes them for PeriodNotices.
func (p *Plan) Localize(rows []byte) ([]byte, error) {
	q := p.query
	if q.grain == "" {
		return rows, nil
	}
	var all []json.RawMessage
	if err := json.Unmarshal(rows, &all); err != nil {
		return nil, err
	}
	addsOffset, localized := p.TimeZone() != "" && q.periodKind() != schema.Date, make([][]byte, len(all))
	for i, row := range all {
		localized[i] = row
		text, rest, _ := bytes.Cut(bytes.TrimPrefix(row, []byte(`["`)), []byte(`"`))
		period, found := q.periodShownAs(string(text))
		if !found { // NULL or infinity
			continue
		}
		p.seen.note(period, q.bounds, q.model.Now)
		if addsOffset {
			localized[i] = slices.Concat([]byte(`["`), withOffset(period.Start, q.calendar.Zone), []byte(`"`), rest)
		} else if p.addsZ() {
			localized[i] = slices.Concat([]byte(`["`), text, []byte(`Z"`), rest)
		}
	}
	return slices.Concat([]byte("["), bytes.Join(localized, []byte(",")), []byte("]")), nil
}

func (t *timeline) periodShownAs(text string) (calendar.Range, bool) {
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return t.calendar.Period(calendar.Instant(day, t.calendar.Zone), t.grain), true
	}
	start, err := time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(text, "Z"))
	if err != nil {
		return calendar.Range{}, false
	}
	return t.calendar.PeriodShownAs(start, t.grain), true
}

func withOffset(t time.Time, zone *time.Location) []byte {
	return t.In(zone).AppendFormat(nil, "2006-01-02T15:04:05-07:00")
}

func (s *periodsSeen) note(period, bounds calendar.Range, now time.Time) {
	own := period.Within(bounds)
	s.cutBySince = s.cutBySince || own.Start.After(period.Start)
	s.cutByUntil = s.cutByUntil || own.End.Before(period.End)
	s.unfinished = s.unfinished || own.End.After(now)
}

// PeriodNotices tells of the periods that Localize has met, and which are not whole.
func (p *Plan) PeriodNotices() []string {
	seen := p.seen
	if q := p.query; q.grain == "" && q.hasFrames() {
		seen.unfinished = q.bounds.End.After(q.model.Now)
	}
	return seen.notices()
}

// LongestPeriodNotices is for leaving room for PeriodNotices.
func (p *Plan) LongestPeriodNotices() []string {
	q := p.query
	if q.grain == "" && !q.hasFrames() {
		return nil
	}
	return periodsSeen{q.hasSince(), q.hasUntil(), true}.notices()
}

func (s periodsSeen) notices() (notices []string) {
	if s.cutBySince {
		notices = append(notices, "The first period is cut short by since.")
	}
	if s.cutByUntil {
		notices = append(notices, "The last period is cut short by until.")
	}
	if s.unfinished {
		notices = append(notices, "The last period is not over yet; give today as until to cut it, and what it is compared with, alike.")
	}
	return notices
}
