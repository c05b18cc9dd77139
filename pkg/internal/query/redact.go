package query

import "warehouse-mcp/pkg/internal/engine/result"

// redact withholds a count of bytes that would tell of hidden rows or masked values.
//
// The rows need no second pass. The warehouse has applied the masks, and the
// backend took out e-mail addresses as it encoded them, by result.Caps.RedactEmails.
func redact(table *result.Table, compiled *compiledSQL) *result.Table {
	if compiled.hidesSizes {
		table.BytesProcessed = nil
	}
	return table
}
