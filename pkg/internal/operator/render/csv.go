package render

import (
	"encoding/csv"
	"io"
	"regexp"

	"warehouse-mcp/pkg/internal/engine/result"
)

// formulaStart matches what a spreadsheet may run. Some skip leading space, and
// some take the full-width signs too.
var formulaStart = regexp.MustCompile(`^([\t\r\n]|[\pZ\pC]*[-=+@－＝＋＠])`)

// WriteCSV writes a header and the rows. NULL is an empty field.
func WriteCSV(out io.Writer, t *result.Table) error {
	rows, err := splitRows(t)
	if err != nil {
		return err
	}
	records := [][]string{make([]string, len(t.Columns))}
	for i, name := range t.Columns {
		records[0][i] = escapeFormula(name)
	}
	for _, row := range rows {
		record := make([]string, len(row))
		for i, value := range row {
			record[i] = escapeFormula(valueText(value, ""))
		}
		records = append(records, record)
	}
	writer := csv.NewWriter(out)
	for _, record := range records {
		if len(record) == 1 && record[0] == "" {
			// The library would write a blank line, which readers skip.
			writer.Flush()
			_, err = io.WriteString(out, "\"\"\n")
		} else {
			err = writer.Write(record)
		}
		if err != nil {
			return err
		}
	}
	writer.Flush()
	return writer.Error()
}

// escapeFormula puts an apostrophe before text that a spreadsheet would run.
func escapeFormula(text string) string {
	if formulaStart.MatchString(text) && !numberForm.MatchString(text) {
		return "'" + text
	}
	return text
}
