package twin

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"
)

const (
	null = "NULL"
	// planted is a code that no cast to a number survives.
	planted = "PLANTED"
)

// row holds the text of each value, by column. An absent row is nil.
type row map[string]string

func (r row) with(column, value string) row {
	changed := maps.Clone(r)
	changed[column] = value
	return changed
}

// number reads a value that is not NULL.
func (r row) number(column string) float64 { return must(strconv.ParseFloat(r[column], 64)) }

// storedColumn is a column of every table.
type storedColumn struct {
	name string
	kind kind
	// types are those that the column may have in a stage.
	types []string
	// values come in families that some mask shows as one.
	values []string
	// traps make the generated expressions fail. Only a twin has them, where the role cannot see them.
	traps []string
	masks []mask
}

var (
	textType     = []string{"TEXT"}
	integerTypes = []string{"INTEGER", "BIGINT"}
)

var storedColumns = []storedColumn{
	{name: "id", kind: integer, types: []string{"INTEGER PRIMARY KEY"}},
	{name: "ref", kind: integer, types: integerTypes, values: append(series("%d", maxID), null)},
	{name: "n", kind: positive, types: integerTypes, values: append(series("%d", 9), "3", "3", "7", "7", "7"),
		traps: []string{"0"}, masks: []mask{clearMask, blankMask}},
	{name: "price", kind: price, types: []string{"DECIMAL(10,2)"}, traps: []string{"3.33"},
		values: []string{"-5", "-2.75", "-2.5", "-0.3", "-0.25", "0", "0.25", "0.3", "0.7", "0.75",
			"2.25", "2.5", "4.75", "5", "7.25", null},
		masks: []mask{bucket("0.1"), bucket("0.5"), bucket("2.5"), bucket("5"), blankMask}},
	{name: "pay", kind: amount, types: integerTypes, traps: []string{"3"},
		values: []string{"-21", "-20", "-10", "-7", "-1", "0", "1", "5", "9", "10", "10", "14",
			"19", "20", "25", "30", "42", null, null, null},
		masks: []mask{bucket("5"), bucket("7"), bucket("10"), bucket("10"), bucket("1000"), bucket("2.5"), blankMask, clearMask}},
	{name: "day", kind: day, types: []string{"DATE"}, traps: []string{"2026-02-27"},
		values: append(series("2026-02-%02d", 20), "2025-12-31", "2026-01-01", "2026-01-31", "2026-02-28", "2026-03-01", null),
		masks:  []mask{yearMask, monthMask, monthMask, blankMask}},
	// Only metrics and saved queries read this one raw. Its values are drawn by instant.
	{name: "joined", kind: day, types: []string{"TIMESTAMP", "TIMESTAMPTZ"}, masks: []mask{yearMask, monthMask, monthMask}},
	{name: "org", kind: text, types: []string{"TEXT", "VARCHAR(20)"}, values: []string{"a", "a", "a", "b", "b", "c", "z", null},
		traps: []string{"TRAP"}, masks: []mask{blankMask, first(1), pseudonymMask}},
	{name: "code", kind: code, types: textType, values: []string{"1", "1", "1", "2", "7", "7", "12", null, null},
		traps: []string{planted}, masks: []mask{blankMask}},
	{name: "who", kind: text, types: textType, values: names, traps: trapNames, masks: textMasks},
	{name: "title", kind: text, types: textType, values: append([]string{"Cats", "Cars", "7", "17"}, names...),
		traps: trapNames, masks: textMasks},
	{name: "note", kind: text, types: textType, traps: []string{"hello TRAP@example.com"}, masks: textMasks, values: []string{
		"hello ", "hello ann@example.com", "hello bo.b@example.org", "it's late ", "it's late 415-555-0123", "it's late 212-555-0199",
		"ann@example.com", null}},
	{name: "mail", kind: text, types: textType, traps: []string{"TRAP@example.com", "TRAP"}, values: []string{
		"ann@example.com", "anna@Example.COM", "bo.b@example.org", "zoe@example.org", "ann@mail.example.com",
		"ann@example.com, bo.b@example.org", "ann", "", null},
		masks: append([]mask{domainMask, domainMask, domainMask, domainMask}, textMasks...)},
	{name: "qty", kind: opaque, types: []string{"INTEGER", "TEXT"}, values: series("%d", 9), traps: []string{planted}},
	{name: "secret", kind: text, types: textType, values: []string{"ok", "ok one", "ok two", "ok two", "no", "no one"}},
	// No dataset declares this one.
	{name: "extra", kind: text, types: textType, values: []string{"1", "x", null}},
}

var (
	names     = []string{"Ann", "Ann", "Anna", "Annika", "Hanna", "Bo", "Jo", "Zoë", "Zoëlle", "Chloë", "Zo😀ë", "", null, null}
	trapNames = []string{"AnnTRAPnna", "ZoëTRAPloë", "TRAP"}
	textMasks = []mask{clearMask, clearMask, pseudonymMask, redactMask, blankMask, domainMask,
		first(2), first(3), last(1), last(3), last(4)}
)

func series(format string, to int) (values []string) {
	for i := 1; i <= to; i++ {
		values = append(values, fmt.Sprintf(format, i))
	}
	return values
}

// row draws a row on which no generated expression fails.
func (d generator) row(id int, zone *time.Location) row {
	r := row{"id": strconv.Itoa(id)}
	for _, c := range storedColumns[1:] {
		r[c.name] = d.storedValue(c, zone)
	}
	return r
}

func (d generator) storedValue(c storedColumn, zone *time.Location) string {
	if c.name == "joined" {
		return d.instant(zone)
	}
	return pick(d, c.values...)
}

// instant is near the start of a month, in the calendar's zone or in UTC.
func (d generator) instant(zone *time.Location) string {
	if d.oneIn(10) {
		return null
	}
	start := time.Date(2026, pick(d, time.January, time.January, time.February, time.April), 1, 0, 0, 0, 0, pick(d, zone, zone, time.UTC))
	return start.Add(pick(d, time.Second, -time.Second) * pick[time.Duration](d, 0, 1, 1800, 3600, 13*3600)).UTC().Format(time.DateTime)
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// overflowsAtZero is an integer that every engine fails to compute when n is 0.
func overflowsAtZero(n string) string { return "abs(-9223372036854775807 - 1 + " + n + ") % 7" }
