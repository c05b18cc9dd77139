// Package render owns the writing of tables for people: in columns for a
// terminal, and as CSV for a spreadsheet. In both, a value stays text.
package render

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"

	"warehouse-mcp/pkg/internal/engine/result"
)

// splitRows keeps each value as JSON, so that no digit is lost.
func splitRows(t *result.Table) (rows [][]json.RawMessage, err error) {
	err = json.Unmarshal(t.Rows, &rows)
	return rows, err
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

// WriteText writes a table in columns, with numbers to the right.
func WriteText(out io.Writer, t *result.Table) error {
	rows, err := splitRows(t)
	if err != nil {
		return err
	}
	grid := Grid{Header: t.Columns, alignRight: make([]bool, len(t.Columns))}
	hasText := make([]bool, len(t.Columns))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, value := range row {
			cells[i] = valueText(value, "NULL")
			if string(value) != "null" {
				hasText[i] = hasText[i] || !numberForm.MatchString(cells[i])
				grid.alignRight[i] = !hasText[i]
			}
		}
		grid.Rows = append(grid.Rows, cells)
	}
	_, err = fmt.Fprintf(out, "%s(%s)\n", grid, Count(len(rows), "row"))
	return err
}

// Count writes a number of things whose plural ends in s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
