package query

import "warehouse-mcp/pkg/internal/engine/result"

// redact withholds a count of bytes that would tell of hidden rows or masked values, and
// says if an address that the role may read could be among those that were taken out.
//
// The rows need no second pass. The warehouse has applied the masks, and the
// backend took out e-mail addresses as it encoded them, by result.Caps.RedactEmails.
func redact(table *result.Table, compiled *compiledSQL) *result.Table {
	if compiled.hidesSizes {
		table.BytesProcessed = nil
	}
	if table.RedactedValues > 0 && compiled.exemption.mayHaveMissed(table) {
		table.Notices = append(table.Notices, missedExemptionNotice)
	}
	return table
}
