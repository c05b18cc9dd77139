package dialect

import (
	"fmt"
	"strings"
	"time"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Times are rounded down by counting units from the start of the year 1, which is a Monday. That reads
// the value once, and gives NULL for a zero date under any sql_mode, which DATE and DATE_FORMAT do not.
const (
	firstDay = "0001-01-01"
	epochDay = "1970-01-01"
)

// lengthOf gives a grain as so many of a unit.
var lengthOf = map[dialect.Grain]struct {
	count int
	unit  dialect.Grain
}{
	"minute": {1, "minute"}, "hour": {1, "hour"}, "day": {1, "day"}, "week": {7, "day"},
	"month": {1, "month"}, "quarter": {3, "month"}, "year": {12, "month"},
}

func unitsSince(day, expr string, unit dialect.Grain) string {
	return "TIMESTAMPDIFF(" + strings.ToUpper(string(unit)) + ", DATE '" + day + "', " + expr + ")"
}

// unitsAfter gives a date, or else a timestamp: no expression has the type of an instant.
func unitsAfter(day, count string, unit dialect.Grain, kind schema.Kind) string {
	sum := func(start string) string {
		return "TIMESTAMPADD(" + strings.ToUpper(string(unit)) + ", " + count + ", " + start + ")"
	}
	switch {
	case kind != schema.Date:
		return sum("TIMESTAMP '" + day + " 00:00:00'")
	case unit == "minute", unit == "hour":
		return "DATE(" + sum("DATE '"+day+"'") + ")"
	}
	return sum("DATE '" + day + "'")
}

// startOf rounds down a date or a timestamp, without regard to zones.
func startOf(expr string, periods dialect.Periods, kind schema.Kind) string {
	length := lengthOf[periods.Grain]
	count := unitsSince(firstDay, expr, length.unit)
	if shift, _ := periods.ShiftBy(); shift != 0 {
		count = fmt.Sprintf("(%s + %d) DIV %d * %[3]d - %[2]d", count, length.count-shift, length.count)
	} else if length.count > 1 {
		count = fmt.Sprintf("%s DIV %d * %[2]d", count, length.count)
	}
	return unitsAfter(firstDay, count, length.unit, kind)
}

// StartOfPeriod implements dialect.MetricTemplates.
func (Dialect) StartOfPeriod(expr string, t schema.Type, periods dialect.Periods) string {
	if !periods.Converts(t.Kind) {
		return startOf(expr, periods, periods.Kind)
	}
	stored := periods.Stored
	switch t.Kind {
	case schema.Date:
		stored = periods.Zone
	case schema.Instant:
		stored = time.UTC
	}
	c := converter{periods.From, periods.To}
	instant := c.instantOf(expr, stored)
	switch periods.Grain {
	case "minute":
		return unitsAfter(epochDay, fmt.Sprintf("%s DIV 60 - %d", instant, epochSeconds/60), "minute", periods.Kind)
	case "hour":
		return unitsAfter(epochDay, fmt.Sprintf("%s - %d", c.startOfHour(instant, periods.Zone), epochSeconds), "second", periods.Kind)
	}
	return startOf(c.dateIn(instant, periods.Zone), periods, periods.Kind)
}

// Ordinal implements dialect.MetricTemplates. TIMESTAMPDIFF rounds toward zero, so it cannot count from 1970 itself.
func (Dialect) Ordinal(expr string, _ schema.Kind, unit dialect.Grain) string {
	const days, months = 719_162, 1969 * 12
	untilEpoch := map[dialect.Grain]int64{"minute": days * 24 * 60, "day": days, "month": months}
	return fmt.Sprintf("(%s - %d)", unitsSince(firstDay, expr, unit), untilEpoch[unit])
}

// FromOrdinal implements dialect.MetricTemplates.
func (Dialect) FromOrdinal(expr string, kind schema.Kind, unit dialect.Grain) string {
	return unitsAfter(epochDay, expr, unit, kind)
}
