package bigquery

import (
	"context"
	"errors"

	"cloud.google.com/go/bigquery"
	rest "google.golang.org/api/bigquery/v2"

	"warehouse-mcp/pkg/internal/engine/result"
)

const maxPageRows = 5000

var errMalformedRow = errors.New("a row does not fit the result's schema")

// readTable pages through a finished job's rows, and stops at the caps: the
// SQL has no LIMIT of the gateway's, since a wrapper would lose its order.
func (c *client) readTable(ctx context.Context, job *bigquery.Job, fields bigquery.Schema, caps result.Caps) (*result.Table, error) {
	call := c.rest.Jobs.GetQueryResults(job.ProjectID(), job.ID()).Location(job.Location()).FormatOptionsUseInt64Timestamp(true).Context(ctx)
	var processed int64
	table, err := readPages(fields, caps, func(rows int64, token string) ([]*rest.TableRow, string, error) {
		if token != "" {
			call.PageToken(token)
		}
		page, err := call.MaxResults(rows).Do()
		if err != nil {
			return nil, "", err
		}
		processed = page.TotalBytesProcessed
		return page.Rows, page.PageToken, nil
	})
	if err == nil {
		table.BytesProcessed = &processed
	}
	return table, err
}

// pager fetches at most that many rows, and gives the token of those that follow.
type pager func(rows int64, token string) (page []*rest.TableRow, next string, err error)

func readPages(fields bigquery.Schema, caps result.Caps, fetch pager) (*result.Table, error) {
	names, types := make([]string, len(fields)), make([]string, len(fields))
	for i, field := range fields {
		names[i], types[i] = field.Name, typeName(field)
	}
	out := result.NewBuilder(caps, names, types)
	for wanted, token := caps.MaxRows+1, ""; ; {
		page, next, err := fetch(int64(min(wanted, maxPageRows)), token)
		if err != nil {
			return nil, err
		}
		for _, row := range page {
			if !out.BeginRow() {
				return out.Table(), nil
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
		if next == "" {
			return out.Table(), nil
		}
		token = next
	}
}
