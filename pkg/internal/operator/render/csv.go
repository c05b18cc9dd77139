package render

import (
	"encoding/csv"
	"io"
	"regexp"
)

// formulaStart matches what a spreadsheet may run. Some skip leading space, and
// some take the full-width signs too.
var formulaStart = regexp.MustCompile(`^([\t\r\n]|[\pZ\pC]*[-=+@－＝＋＠])`)

// WriteCSV writes a header and the rows. NULL is an empty field.
func (t Table) WriteCSV(out io.Writer) error {
	records := [][]string{make([]string, len(t.Columns))}
	for i, name := range t.Columns {
		records[0][i] = inert(name)
	}
	for _, row := range t.Rows {
		record := make([]string, len(row))
		for i, value := range row {
			record[i] = inert(valueText(value, ""))
		}
		records = append(records, record)
	}
	writer := csv.NewWriter(out)
	for _, record := range records {
		var err error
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

// inert puts an apostrophe before text that a spreadsheet would run.
func inert(text string) string {
	if formulaStart.MatchString(text) && !numberForm.MatchString(text) {
		return "'" + text
	}
	return text
}
