package demo

import (
	"encoding/csv"
	"io"
	"strings"
)

// Table is generated data. Values are text that every engine reads, and the
// empty string is NULL.
type Table struct {
	Name    string
	Columns []Column
	Rows    [][]string
}

// Column has a standard SQL type.
type Column struct {
	Name, Type string
	Nullable   bool
}

// Tables generates a demo's data, the same each time. It returns nil if there
// is no such demo.
func Tables(name string) []Table {
	if generate := generators[name]; generate != nil {
		return generate()
	}
	return nil
}

// CreateStatement gives the table's definition in standard SQL.
func (t Table) CreateStatement() string {
	definitions := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		definitions[i] = `"` + column.Name + `" ` + column.Type
		if !column.Nullable {
			definitions[i] += " NOT NULL"
		}
	}
	return "CREATE TABLE " + t.Name + " (" + strings.Join(definitions, ", ") + ")"
}

// WriteCSV writes the rows, with no header.
func (t Table) WriteCSV(w io.Writer) error { return csv.NewWriter(w).WriteAll(t.Rows) }
