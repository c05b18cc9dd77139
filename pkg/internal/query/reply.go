package query

import (
	"fmt"
	"slices"
	"time"

	"warehouse-mcp/pkg/internal/engine/result"
)

// Reply is the answer to a call: a *Table, *DatasetPage, *TablePage or
// *DatasetDescription. Tools and commands render it.
type Reply interface {
	// JSON writes the reply in the form that the caller's cap on its size was counted in.
	JSON() ([]byte, error)
}

// Table is the reply to a query. Its rows are JSON already, as the backend wrote them.
type Table struct {
	Result *result.Table
	result.Extras
}

// JSON implements Reply.
func (t *Table) JSON() ([]byte, error) { return t.Result.JSON(t.Extras), nil }

// JSON implements Reply.
func (p *DatasetPage) JSON() ([]byte, error) { return result.Marshal(p) }

// JSON implements Reply.
func (p *TablePage) JSON() ([]byte, error) { return result.Marshal(p) }

// JSON implements Reply.
func (d *DatasetDescription) JSON() ([]byte, error) { return result.Marshal(d) }

// tableReply adds a notice of each cut to a statement's result. advice says how to get past the row cap.
func (c *toolCall) tableReply(stmt *statement, table *result.Table, advice string) *Table {
	c.record.Truncated = table.Truncated()
	notices := slices.Concat(stmt.notices, table.Notices)
	if table.CutByRows {
		notices = append(notices, fmt.Sprintf("Only the first %d rows are shown; %s.", table.RowCount, advice))
	}
	if table.CutBySize {
		notices = append(notices, fmt.Sprintf("Only %d rows fit the cap of %d characters; ask for fewer columns or rows.",
			table.RowCount, c.caller.Limits.MaxResultChars))
	}
	if table.CutCells > 0 {
		notices = append(notices, fmt.Sprintf("%d cells were cut at %d characters and end in …; select a part of the value to read on.",
			table.CutCells, stmt.caps.MaxCellChars))
	}
	return &Table{Result: table, Extras: result.Extras{Elapsed: time.Since(c.record.Time), Notices: notices}}
}
