package dialect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Series implements dialect.MetricTemplates. It joins a table for each digit, since the servers end a recursion after 1,000 rounds.
func (d Dialect) Series(count int) string {
	const base = 10
	var tables, terms []string
	for weight := 1; weight == 1 || weight < count; weight *= base {
		rows := [][]int64{{0}}
		for n := weight; n < min(count, base*weight); n += weight {
			rows = append(rows, []int64{int64(n)})
		}
		name := "d" + strconv.Itoa(len(tables))
		tables, terms = append(tables, "("+d.IntegerTable([]string{"n"}, rows)+") AS "+name), append(terms, name+".n")
	}
	sum := strings.Join(terms, " + ")
	return fmt.Sprintf("SELECT %s AS n FROM %s WHERE %[1]s < %[3]d", sum, strings.Join(tables, " CROSS JOIN "), count)
}

// IntegerTable implements dialect.MetricTemplates. The servers spell VALUES differently. Both compute with any integer in 64 bits.
func (Dialect) IntegerTable(columns []string, rows [][]int64) string {
	selects := make([]string, len(rows))
	for i, row := range rows {
		values := make([]string, len(row))
		for column, n := range row {
			if values[column] = strconv.FormatInt(n, 10); i == 0 {
				values[column] += " AS " + columns[column]
			}
		}
		selects[i] = "SELECT " + strings.Join(values, ", ")
	}
	return strings.Join(selects, " UNION ALL ")
}

// Exact implements dialect.MetricTemplates. Integers overflow at 64 bits, and unsigned numbers below zero.
func (d Dialect) Exact(expr string, t schema.Type) string {
	if t.Kind == schema.Float {
		return d.Float(expr)
	}
	return "(" + expr + " + CAST(0 AS DECIMAL))" // a cast would have to know the scale
}

// Float implements dialect.MetricTemplates.
func (Dialect) Float(expr string) string { return sqltext.Cast(expr, "DOUBLE") }

// OnlyValue implements dialect.MetricTemplates.
func (Dialect) OnlyValue(expr string, _ schema.Type) string { return "MAX(" + expr + ")" }

// SumOfCounts implements dialect.MetricTemplates.
func (Dialect) SumOfCounts(expr string) string { return sqltext.Cast("SUM("+expr+")", "SIGNED") }

// Matches implements dialect.MetricTemplates. It brings both sides to one case and uses LIKE, since a regular expression
// can run into the servers' limits. The servers' LOWER is older than many letters, and leaves ς and ſ, so those are replaced.
func (Dialect) Matches(expr string, _ schema.Type, pattern dialect.Pattern, write func(schema.Value) string) string {
	writeText := func(text string) string { return write(schema.Value{Type: schema.Type{Kind: schema.Text}, Text: text}) }
	text, seen := "LOWER("+byCodePoint(expr)+")", map[rune]bool{}
	like := pattern.Spell(dialect.PatternSyntax{AnyText: "%", AnyCharacter: "_", OneOf: func(cases []rune) string {
		small := cases[0]
		if len(cases) > 1 {
			small = unicode.ToLower(unicode.ToUpper(slices.Min(cases)))
		}
		for _, r := range cases {
			if r != small && !seen[r] && !unicode.Is(alwaysLowered, r) {
				text, seen[r] = "REPLACE("+text+", "+writeText(string(r))+", "+writeText(string(small))+")", true
			}
		}
		if strings.ContainsRune("%_"+likeEscape, small) {
			return likeEscape + string(small)
		}
		return string(small)
	}})
	return "(" + text + " LIKE " + writeText(like) + withEscape + ")"
}

// alwaysLowered has capitals that every version of LOWER knows: those of ASCII, Latin-1, Greek and Russian, and İ and the Kelvin sign.
var alwaysLowered = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 'A', Hi: 'Z', Stride: 1}, {Lo: 'À', Hi: 'Þ', Stride: 1}, {Lo: 'İ', Hi: 'İ', Stride: 1}, {Lo: 'Α', Hi: 'Ω', Stride: 1},
	{Lo: 'Ё', Hi: 'Я', Stride: 1}, {Lo: '\u212A', Hi: '\u212A', Stride: 1},
}}
