package dialect

import (
	"strings"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

const (
	// maxRereads is the most tokens that the parser may go over again.
	maxRereads = 200_000
	// maxJoins is far above what the servers allow in one SELECT. The parser's work grows with its square.
	maxJoins = 1000
	// intervalTries counts the readings of what follows INTERVAL: after a plus, before one, and as a call.
	intervalTries = 3
)

var (
	queryStarts = sqltext.Words(`select with table values`)
	arithmetic  = sqltext.Words(`+ - * / % div mod .`)
	// operandPrefixes start an operand and are not one: in INTERVAL NOT day, day is no unit.
	operandPrefixes = sqltext.Words(`binary case interval not`)
	timeUnits       = sqltext.Words(`microsecond second minute hour day week month quarter year second_microsecond minute_microsecond
		minute_second hour_microsecond hour_second hour_minute day_microsecond day_second day_minute day_hour year_month`)
)

// checkParseCost refuses a text that could take far longer to parse than its length suggests. The parser backtracks
// over what follows INTERVAL and JSON_VALUE, and over a query once for each parenthesis right before it. Nested, these multiply.
func checkParseCost(ts tokens, closers []int) error {
	// level is an open parenthesis. Its tokens are read so many times, and those before intervalEnd more often.
	type level struct{ atStart, readings, intervalEnd, joins int }
	levels, rereads := []level{{atStart: 1, readings: 1}}, 0
	for i, t := range ts {
		at := &levels[len(levels)-1]
		if rereads += at.readings - 1; rereads > maxRereads {
			return fault.New(fault.TooExpensive, "the query nests INTERVAL, JSON_VALUE or ((SELECT …) …) too deeply; move the inner parts to CTEs")
		}
		switch t.word {
		case "(":
			readings := at.readings * triesInside(ts, i)
			if i < at.intervalEnd {
				readings *= intervalTries
			}
			levels = append(levels, level{atStart: readings, readings: readings})
		case ")":
			levels = levels[:max(len(levels)-1, 1)]
		case ",":
			at.readings = at.atStart
		case "interval":
			if at.intervalEnd = endOfPlainInterval(ts, closers, i+1); at.intervalEnd == 0 {
				at.readings *= intervalTries
			}
		case "join", "straight_join":
			if at.joins++; at.joins > maxJoins {
				return fault.New(fault.TooExpensive, "the query has over %d joins", maxJoins)
			}
		}
	}
	return nil
}

// triesInside counts the readings of what the parenthesis open holds.
func triesInside(ts tokens, open int) int {
	// The parser takes that name in backticks too, and folds its case as Unicode does.
	if strings.EqualFold(strings.Trim(ts.at(open-1).text, "`"), "json_value") {
		return 2
	}
	run := 1
	for queryStarts[ts.at(open+1).word] && ts.are(open-run, "(") {
		run++
	}
	return run
}

// endOfPlainInterval finds the unit after arithmetic on names, numbers and calls, which starts at i. It gives 0 for anything else.
func endOfPlainInterval(ts tokens, closers []int, i int) int {
	for ; ; i++ {
		for ts.are(i, "-") || ts.are(i, "+") {
			i++
		}
		if ts.at(i).kind == sqltext.Word && !ts.are(i, "interval") && ts.are(i+1, "(") {
			i++
		}
		switch t := ts.at(i); {
		case t.word == "(" && closers[i] > 0:
			i = closers[i]
		case operandPrefixes[t.word], !t.isName() && t.kind != sqltext.Literal && t.word != "?":
			return 0
		}
		if i++; timeUnits[ts.at(i).word] {
			return i
		} else if !arithmetic[ts.at(i).word] {
			return 0
		}
	}
}
