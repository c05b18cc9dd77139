// Package result owns the table that a query returns: how each value is
// written as JSON, the caps on its size, and the redaction of its strings.
package result

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"warehouse-mcp/pkg/internal/jsonquote"
)

// Caps bounds a result. Each cap must be positive. Characters are code points.
type Caps struct {
	MaxRows int
	// MaxChars bounds the JSON of the columns and rows together.
	MaxChars     int
	MaxCellChars int
	// RedactEmails takes e-mail addresses out of the strings of every column but those in KeepEmails.
	RedactEmails bool
	KeepEmails   ColumnSet
	// Reserve, if set, waits for that much memory in all before a result grows past SmallBytes, and again if it grows
	// large. If it returns false the result is incomplete, and must be discarded. It does not cross a pipe: see ReserveToReceive.
	Reserve func(bytes int64) bool
	// Send, if set, makes the result a stream: it gets all batches of rows but the last, and may keep them. MaxChars then bounds a batch.
	// If it returns false the result ends, as CutBySize. A query that is tried again sends from its first row again.
	Send func(batch *Table) bool
}

// ColumnSet picks columns of a result that is yet to come. The zero value picks none.
type ColumnSet struct {
	// ByPosition has an entry for each column. It picks none of a result that has more or fewer.
	ByPosition []bool
	// ByName holds names in lower case, for a result whose order is not known.
	ByName []string
}

// Has reports whether the set picks the column at that position among columns.
func (s ColumnSet) Has(columns []string, position int) bool {
	if len(s.ByPosition) == len(columns) {
		return s.ByPosition[position]
	}
	return len(s.ByName) > 0 && slices.Contains(s.ByName, strings.ToLower(columns[position]))
}

// Table is a finished result. It is plain data, so it can cross a pipe.
type Table struct {
	Columns     []string
	ColumnTypes []string
	// Rows is a JSON array of arrays.
	Rows     []byte
	RowCount int
	// RowsBefore counts the rows of a stream's earlier batches. The fields below are set in its last, for all of them.
	RowsBefore int
	// CutByRows and CutBySize tell which cap left rows out.
	CutByRows, CutBySize bool
	// CutCells counts the cells that were shortened.
	CutCells       int
	RedactedValues int
	// Notices say where the rows may differ from what the question means.
	Notices []string
	// BytesProcessed is nil unless the engine bills by it.
	BytesProcessed *int64
}

// Truncated reports whether rows were left out.
func (t *Table) Truncated() bool { return t.CutByRows || t.CutBySize }

// Extras is what the gateway adds to a table in a reply.
type Extras struct {
	Elapsed time.Duration
	Notices []string
	SQL     string
	// TimeZone names that of a metric query's periods, unless it is UTC.
	TimeZone string
}

// JSON writes the table as tools return it.
func (t *Table) JSON(extras Extras) []byte {
	out := make([]byte, 0, len(t.Rows)+len(extras.SQL)+512)
	out = jsonquote.AppendList(append(out, `{"columns":`...), t.Columns)
	out = jsonquote.AppendList(append(out, `,"column_types":`...), t.ColumnTypes)
	out = append(append(out, `,"rows":`...), t.Rows...)
	return t.appendSummary(out, extras)
}

// appendSummary writes the fields that follow the rows, and ends the object.
func (t *Table) appendSummary(out []byte, extras Extras) []byte {
	out = strconv.AppendInt(append(out, `,"row_count":`...), int64(t.RowsBefore+t.RowCount), 10)
	out = strconv.AppendBool(append(out, `,"truncated":`...), t.Truncated())
	out = strconv.AppendInt(append(out, `,"elapsed_ms":`...), extras.Elapsed.Milliseconds(), 10)
	if t.BytesProcessed != nil {
		out = strconv.AppendInt(append(out, `,"bytes_processed":`...), *t.BytesProcessed, 10)
	}
	if t.RedactedValues > 0 {
		out = strconv.AppendInt(append(out, `,"redacted_values":`...), int64(t.RedactedValues), 10)
	}
	if extras.TimeZone != "" {
		out = jsonquote.Append(append(out, `,"time_zone":`...), extras.TimeZone)
	}
	if len(extras.Notices) > 0 {
		out = jsonquote.Append(append(out, `,"notice":`...), strings.Join(extras.Notices, " "))
	}
	if extras.SQL != "" {
		out = jsonquote.Append(append(out, `,"sql":`...), extras.SQL)
	}
	return append(out, '}')
}

// Marshal writes any other reply, without the escapes that only HTML needs.
func Marshal(reply any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(reply)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
