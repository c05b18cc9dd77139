package result

import "warehouse-mcp/pkg/internal/jsonquote"

// batchBytes is the size of rows from which a stream sends them.
const batchBytes = 256 << 10

// SendOnlyIf makes a stream stop at the first batch for which ok is false.
func (c *Caps) SendOnlyIf(ok func(batch *Table) bool) {
	if send := c.Send; send != nil {
		c.Send = func(batch *Table) bool { return ok(batch) && send(batch) }
	}
}

// send hands over the rows so far, and reports whether more are wanted.
func (b *Builder) send() bool {
	t := &b.table
	batch := &Table{Columns: t.Columns, ColumnTypes: t.ColumnTypes, Rows: append(b.buf, ']'), RowCount: t.RowCount, RowsBefore: t.RowsBefore}
	b.buf, b.chars = append(make([]byte, 0, batchBytes+batchBytes/8), '['), 0
	t.RowsBefore, t.RowCount = t.RowsBefore+t.RowCount, 0
	return b.caps.Send(batch)
}

// JSONHead starts the JSON of a stream, up to its first row.
func (t *Table) JSONHead() []byte {
	return append(jsonquote.AppendList([]byte(`{"columns":`), t.Columns), `,"rows":[`...)
}

// JSONTail ends it, given its last table. The types come this late since an engine may learn them from the rows.
func (t *Table) JSONTail(extras Extras) []byte {
	return t.appendSummary(jsonquote.AppendList([]byte(`],"column_types":`), t.ColumnTypes), extras)
}
