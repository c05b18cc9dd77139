package semantic

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/query/calendar"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// By the hour or minute, a date counts where its day starts, as it does for since and until. An engine reads its midnight as it
// does any timestamp, which is too late if that came twice or was jumped over. So the SQL lists those few dates.

const (
	minutesPerDay = 24 * 60
	// yearsAhead ends the list for a zone such as America/Havana, whose rule adds a date every year.
	yearsAhead = 100
)

// dayStarts holds dates, as ordinals, whose periods start the same number of minutes after their midnight in UTC.
type dayStarts struct {
	days    []string
	minutes int64
}

func (q *Query) unclearDayStarts(time operand) (all []dayStarts) {
	if time.valueType.Kind != schema.Date || !isFinerThanDay(q.grain) || q.periodKind() == schema.Date {
		return nil
	}
	c, horizon := q.calendar, q.model.Now
	if q.bounds.Start.After(horizon) {
		horizon = q.bounds.Start
	}
	read := q.bounds.Within(calendar.Range{Start: firstTime, End: horizon.AddDate(yearsAhead, 0, 0)})
	for _, date := range calendar.UnclearMidnights(c.Zone, read.Start.AddDate(0, 0, -1), read.End.AddDate(0, 0, 1)) {
		midnight := date.Unix() / 60
		minutes := c.Ordinal(c.Period(calendar.Instant(date, c.Zone), q.grain)) - midnight
		at := slices.IndexFunc(all, func(s dayStarts) bool { return s.minutes == minutes })
		if at < 0 {
			at, all = len(all), append(all, dayStarts{minutes: minutes})
		}
		all[at].days = append(all[at].days, strconv.FormatInt(midnight/minutesPerDay, 10))
	}
	return all
}

// startOfPeriod writes a group that has periods. time is its operand.
func (w printer) startOfPeriod(time string, g group) string {
	d, t := w.dialect, g.operand.valueType
	start := d.StartOfPeriod(time, t, *g.periods)
	if g.dayStarts == nil {
		return start
	}
	day := d.Ordinal(d.StartOfPeriod(time, t, dialect.Periods{Grain: "day", Kind: schema.Date}), schema.Date, "day")
	sql := "CASE"
	for _, s := range g.dayStarts {
		minute := fmt.Sprintf("(%s * %d + %d)", day, minutesPerDay, s.minutes)
		sql += " WHEN " + day + " IN (" + strings.Join(s.days, ", ") + ") THEN " + d.FromOrdinal(minute, g.periods.Kind, "minute")
	}
	return sql + " ELSE " + start + " END"
}
