package dialect

import (
	"fmt"
	"slices"
	"time"
)

// yearlyChange comes at one time of the week, in the same seven days of each year, such as on the last Sunday of March.
type yearlyChange struct {
	offset int64
	// phase is the time of the week, in seconds.
	phase int64
	// daysLeft counts from the first of the seven days to the next year. Unlike a count from January, it is the same in a leap year.
	daysLeft int64
}

func yearOf(seconds int64) int { return time.Unix(seconds-epochSeconds, 0).UTC().Year() }

func daysLeftAt(seconds int64) int64 {
	return startOfYear(yearOf(seconds)+1)/secondsInDay - seconds/secondsInDay
}

// is reports whether c is the change of that year.
func (y yearlyChange) is(c change, year int) bool {
	late := y.daysLeft - daysLeftAt(c.at)
	return c.offset == y.offset && c.at%secondsInWeek == y.phase && yearOf(c.at) == year && 0 <= late && late < 7
}

// count writes a number that goes up by one at each such change. It goes back to when the week's time last came, and
// then on by daysLeft, into the next year just if the change has come. Going back 400 years keeps that below the year 10000.
func (y yearlyChange) count(seconds string) string {
	const daysIn400Years = 146_097
	days := daysIn400Years - y.phase/secondsInDay - y.daysLeft
	return fmt.Sprintf("YEAR(FROM_DAYS((%s - %d) DIV %d * 7 - %d))", seconds, y.phase, secondsInWeek, days)
}

// splitAtRule gives the changes that must be listed. after is the SQL of the offset from the last of them on, unless that is its own.
func (o offsets) splitAtRule(seconds string) (listed []change, after string) {
	if len(o.changes) == 0 || o.changes[len(o.changes)-1].at < startOfYear(ruleYear) {
		return o.changes, ""
	}
	// Counting back from the last change, the year's second and first take turns.
	var rule [2]yearlyChange
	backward := slices.Clone(o.changes)
	slices.Reverse(backward)
	for i, c := range backward[:min(len(backward), len(rule)*ruleYears)] {
		y := &rule[i%2]
		*y = yearlyChange{c.offset, c.at % secondsInWeek, max(y.daysLeft, daysLeftAt(c.at))}
	}
	ruled := 0
	for ruled < len(backward) && rule[ruled%2].is(backward[ruled], ruleYear+ruleYears-1-ruled/2) {
		ruled++
	}
	if ruled < len(rule)*ruleYears { // no zone has a rule of another form today
		return o.changes, "NULL"
	}
	second, first := rule[0], rule[1]
	after = fmt.Sprintf("IF(%s > %s, %d, %d)", first.count(seconds), second.count(seconds), first.offset, second.offset)
	return o.changes[:len(o.changes)-ruled+1], after
}
