package demo

import (
	"encoding/csv"
	"io"
	"strings"
)

// table is generated data. Values are text that every engine reads; the empty
// string is NULL.
type table struct {
	name    string
	columns []column
	rows    [][]string
}

// column has a standard SQL type, and its constraints.
type column struct{ name, sqlType string }

func (t table) createStatement() string {
	definitions := make([]string, len(t.columns))
	for i, c := range t.columns {
		definitions[i] = `"` + c.name + `" ` + c.sqlType
	}
	return "CREATE TABLE " + t.name + " (" + strings.Join(definitions, ", ") + ")"
}

func (t table) writeCSV(w io.Writer) error { return csv.NewWriter(w).WriteAll(t.rows) }
