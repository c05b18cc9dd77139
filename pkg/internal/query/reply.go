package query

import "warehouse-mcp/pkg/internal/engine/result"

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
