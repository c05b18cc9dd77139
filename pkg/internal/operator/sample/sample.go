// Package sample owns the reading of some rows of a table, in SQL that every
// engine accepts, and their decoding as text.
package sample

import (
	"encoding/json"
	"fmt"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Bounds on one sample, whatever its number of rows.
const (
	MaxCellChars = 2000
	MaxChars     = 32 << 20
)

// Spread takes the nth row if n × stride, modulo period, is low enough. The stride
// is the period over the golden ratio, which spreads the rows evenly and does
// not line up with any periodic pattern in the table.
const (
	period = 1 << 24
	stride = 10368889
)

// Source is some columns of a table.
type Source struct {
	Dialect dialect.Templates
	// Path and Columns hold unquoted names.
	Path, Columns []string
}

// tableAlias is needed since some engines take a column that is named like its
// table for the whole row.
const tableAlias = "sampled_row"

func (s Source) from() string {
	parts := make([]string, len(s.Path))
	for i, part := range s.Path {
		parts[i] = s.Dialect.Quote(part)
	}
	return " FROM " + strings.Join(parts, ".") + " AS " + tableAlias
}

// selectLists gives the columns under new names, and those names.
func (s Source) selectLists() (renamed, names string) {
	var outputs, aliases []string
	for i, column := range s.Columns {
		aliases = append(aliases, fmt.Sprintf("c%d", i))
		outputs = append(outputs, tableAlias+"."+s.Dialect.Quote(column)+" AS "+aliases[i])
	}
	return strings.Join(outputs, ", "), strings.Join(aliases, ", ")
}

// Count counts the rows.
func (s Source) Count() string { return "SELECT count(*)" + s.from() }

// Aggregate computes expressions over all the rows.
func (s Source) Aggregate(expressions []string) string {
	return "SELECT " + strings.Join(expressions, ", ") + s.from()
}

// First reads the rows that the engine finds first.
func (s Source) First(rows int) string {
	renamed, _ := s.selectLists()
	return fmt.Sprintf("SELECT %s%s LIMIT %d", renamed, s.from(), rows)
}

// Spread reads about that many rows from all over a table of total rows.
func (s Source) Spread(rows int, total int64) string {
	renamed, names := s.selectLists()
	below := max(1, int64(rows)*period/total)
	return fmt.Sprintf("SELECT %s FROM (SELECT %s, row_number() OVER () AS n%s) AS numbered WHERE ((n * %d) & %d) < %d",
		names, renamed, s.from(), stride, period-1, below)
}

// Column is one column of a sample.
type Column struct {
	// Values has one for each row. NULL is "", and a nested value is JSON.
	Values []string
	// Kind is as much as JSON tells: Text, Decimal, Bool or Other.
	Kind schema.Kind
}

// Columns decodes the rows of a result.
func Columns(rows []byte, width int) ([]Column, error) {
	var cells [][]json.RawMessage
	if err := json.Unmarshal(rows, &cells); err != nil {
		return nil, err
	}
	columns := make([]Column, width)
	for _, row := range cells {
		if len(row) != width {
			return nil, fmt.Errorf("a sampled row has %d columns, not %d", len(row), width)
		}
		for i, cell := range row {
			columns[i].add(cell)
		}
	}
	return columns, nil
}

func (c *Column) add(cell json.RawMessage) {
	text, kind := string(cell), schema.Decimal
	switch cell[0] {
	case '"':
		kind = schema.Text
		_ = json.Unmarshal(cell, &text) // it has been parsed once
	case 'n':
		text, kind = "", c.Kind
	case 't', 'f':
		kind = schema.Bool
	case '[', '{':
		kind = schema.Other
	}
	if c.Kind != schema.Text {
		c.Kind = kind
	}
	c.Values = append(c.Values, text)
}
