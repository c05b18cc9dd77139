// Package render owns the writing of tables for people: in columns for a
// terminal, and as CSV for a spreadsheet. In both, a value stays text.
package render

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
)

// Table is the table in a tool's result.
type Table struct {
	Columns []string
	// Rows keeps each value as JSON, so that no digit is lost.
	Rows [][]json.RawMessage
	// Notice says what was cut, if anything was.
	Notice string
}

var numberForm = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

// valueText is a string's content, null for NULL, and any other value's JSON.
func valueText(value json.RawMessage, null string) string {
	text := null
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// WriteText writes the table in columns, with numbers to the right.
func (t Table) WriteText(out io.Writer) error {
	grid := Grid{Header: t.Columns, right: make([]bool, len(t.Columns))}
	hasText := make([]bool, len(t.Columns))
	for _, row := range t.Rows {
		cells := make([]string, len(row))
		for i, value := range row {
			cells[i] = valueText(value, "NULL")
			if string(value) != "null" {
				hasText[i] = hasText[i] || !numberForm.MatchString(cells[i])
				grid.right[i] = !hasText[i]
			}
		}
		grid.Rows = append(grid.Rows, cells)
	}
	_, err := fmt.Fprintf(out, "%s(%s)\n", grid, Count(len(t.Rows), "row"))
	return err
}

// Count writes a number of things whose plural ends in s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
