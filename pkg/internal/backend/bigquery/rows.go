package bigquery

import (
	"context"
	"errors"

	"cloud.google.com/go/bigquery"

	"warehouse-mcp/pkg/internal/result"
)

const maxPageRows = 5000

var errMalformedRow = errors.New("a row does not fit the result's schema")

// readTable pages through a finished job's rows, and stops at the caps: the
// SQL has no LIMIT of the gateway's, since a wrapper would lose its order.
func (c *client) readTable(ctx context.Context, job *bigquery.Job, fields bigquery.Schema, caps result.Caps) (*result.Table, error) {
	names, types := make([]string, len(fields)), make([]string, len(fields))
	for i, field := range fields {
		names[i], types[i] = field.Name, typeName(field)
	}
	out := result.NewBuilder(caps, names, types)
	call := c.rest.Jobs.GetQueryResults(job.ProjectID(), job.ID()).Location(job.Location()).FormatOptionsUseInt64Timestamp(true).Context(ctx)
	for wanted := caps.MaxRows + 1; ; {
		page, err := call.MaxResults(int64(min(wanted, maxPageRows))).Do()
		if err != nil {
			return nil, err
		}
		full := false
		for _, row := range page.Rows {
			if full = !out.BeginRow(); full {
				break
			}
			if row == nil || len(row.F) != len(fields) {
				return nil, errMalformedRow
			}
			for i, cell := range row.F {
				if cell == nil || !writeField(out, fields[i], cell.V) {
					return nil, errMalformedRow
				}
			}
			out.EndRow()
			wanted--
		}
		if full || page.PageToken == "" {
			table := out.Table()
			table.BytesProcessed = &page.TotalBytesProcessed
			return table, nil
		}
		call.PageToken(page.PageToken)
	}
}
