package result

import (
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/jsonquote"
)

// ellipsis ends a cell that was cut.
const ellipsis = "…"

// maxDepth bounds the nesting of a cell, well inside what JSON readers accept.
const maxDepth = 100

// Builder writes rows into one buffer, under the caps:
//
//	for rows.Next() && b.BeginRow() {
//		b.Int(…)  // one value for each column
//		b.EndRow()
//	}
//
// Offer it one row more than Caps.MaxRows, if there is one, so that it can tell
// a full result from a cut one. It keeps none of the bytes that it is given.
type Builder struct {
	caps  Caps
	table Table
	buf   []byte
	chars int
	// room is the size up to which buf has its memory.
	room int

	// keepsEmails has an entry for each column, up to the last that keeps them.
	keepsEmails []bool

	// cells counts those that the row under way has begun.
	cells                 int
	rowStart              int
	rowCut, rowRedactions int
	// rowTooLong is set once the row under way cannot fit.
	rowTooLong bool
	// refused is set if there was no memory for a large result, which then gets no more rows.
	refused bool

	// The state of the nested cell that is being written.
	depth     int
	cellStart int
	overflow  bool
}

// NewBuilder starts a table with the given column names and type names.
func NewBuilder(caps Caps, columns, types []string) *Builder {
	b := &Builder{caps: caps, room: SmallBytes, table: Table{Columns: columns, ColumnTypes: types}}
	b.buf = jsonquote.AppendList(jsonquote.AppendList(make([]byte, 0, 1024), columns), types)
	b.chars = utf8.RuneCount(b.buf)
	b.buf = append(b.buf[:0], '[')
	for i := range columns {
		if caps.KeepEmails.Has(columns, i) {
			b.keepsEmails = append(append(b.keepsEmails, make([]bool, i-len(b.keepsEmails))...), true)
		}
	}
	return b
}

// BeginRow starts a row. It returns false when the table is full: stop reading.
func (b *Builder) BeginRow() bool {
	if b.table.RowsBefore+b.table.RowCount == b.caps.MaxRows {
		b.table.CutByRows = true
	} else if b.caps.Send != nil && len(b.buf) >= batchBytes && !b.table.Truncated() {
		b.table.CutBySize = !b.send()
	}
	if b.table.Truncated() {
		return false
	}
	// append would grow by a quarter at a time, and so copy the rows five times over.
	if lastRow := len(b.buf) - b.rowStart; cap(b.buf)-len(b.buf) < 2*lastRow && cap(b.buf) <= mediumBytes/2 {
		b.buf = append(make([]byte, 0, 2*cap(b.buf)), b.buf...)
	}
	b.cells, b.rowStart, b.rowCut, b.rowRedactions = 0, len(b.buf), 0, 0
	b.separate()
	b.buf = append(b.buf, '[')
	return true
}

// EndRow ends a row, and drops it if it does not fit.
func (b *Builder) EndRow() {
	b.buf = append(b.buf, ']')
	b.chars += countChars(b.buf[b.rowStart:])
	if b.rowTooLong || b.chars > b.caps.MaxChars {
		b.buf = b.buf[:b.rowStart]
		b.table.CutBySize = true
		return
	}
	b.table.RowCount++
	b.table.CutCells += b.rowCut
	b.table.RedactedValues += b.rowRedactions
}

// Table finishes the result. The builder must not be used afterwards.
func (b *Builder) Table() *Table {
	b.buf = append(b.buf, ']')
	b.table.Rows = b.buf
	return &b.table
}

// BeginArray starts a nested list of values.
func (b *Builder) BeginArray() { b.open('[') }

// EndArray ends it.
func (b *Builder) EndArray() { b.close(']') }

// BeginObject starts a struct or map: a Key before each value.
func (b *Builder) BeginObject() { b.open('{') }

// EndObject ends it.
func (b *Builder) EndObject() { b.close('}') }

// Key names the next value of an object.
func (b *Builder) Key(name string) { b.key([]byte(name)) }

func (b *Builder) key(name []byte) {
	b.Text(name)
	if !b.overflow {
		b.buf = append(b.buf, ':')
	}
}

// CellFull reports that the nested cell under way is past its cap. Further
// values are ignored, so a decoder may skip to the End calls.
func (b *Builder) CellFull() bool { return b.overflow }

func (b *Builder) open(bracket byte) {
	b.overflow = b.overflow || b.depth == maxDepth
	if b.begin() {
		if b.depth == 0 {
			b.cellStart = len(b.buf)
		}
		b.buf = append(b.buf, bracket)
	}
	b.depth++
}

// close ends a nested value. A cell that is too long becomes a string that
// holds the start of its JSON.
func (b *Builder) close(bracket byte) {
	if !b.overflow {
		b.buf = append(b.buf, bracket)
	}
	if b.depth--; b.depth > 0 {
		return
	}
	if head, cut := prefix(b.buf[b.cellStart:], b.caps.MaxCellChars); cut || b.overflow {
		b.buf = jsonquote.Append(b.buf[:b.cellStart], withEllipsis(head))
		b.rowCut++
	}
	b.overflow = false
}

// begin makes way for a value, and reports whether it is wanted.
func (b *Builder) begin() bool {
	if b.depth == 0 {
		b.cells++
	}
	if len(b.buf) > b.room && b.caps.Send == nil {
		b.reserve()
	}
	if b.depth == 0 && (b.refused || (len(b.buf)-b.rowStart)/utf8.UTFMax > max(b.caps.MaxChars-b.chars, 1)) {
		// The row will be dropped, so its cells need not pile up.
		b.buf, b.rowTooLong = append(b.buf[:b.rowStart], '['), true
	}
	if b.depth > 0 && len(b.buf)-b.cellStart > utf8.UTFMax*b.caps.MaxCellChars {
		b.overflow = true
	}
	if !b.overflow {
		b.separate()
	}
	return !b.overflow
}

func (b *Builder) separate() {
	if last := b.buf[len(b.buf)-1]; last != '[' && last != '{' && last != ':' {
		b.buf = append(b.buf, ',')
	}
}

// prefix returns the first chars characters of text, and whether more follow.
func prefix(text []byte, chars int) ([]byte, bool) {
	if len(text) <= chars {
		return text, false
	}
	end := 0
	for ; chars > 0 && end < len(text); chars-- {
		_, size := utf8.DecodeRune(text[end:])
		end += size
	}
	return text[:end], end < len(text)
}

// withEllipsis copies head, whose array belongs to someone else.
func withEllipsis(head []byte) []byte {
	return append(head[:len(head):len(head)], ellipsis...)
}
