package bigquery

import (
	"context"
	"slices"
	"strings"

	"cloud.google.com/go/bigquery"
	rest "google.golang.org/api/bigquery/v2"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
)

// preview reads a stored table's first rows without a job. That bills nothing,
// and needs no partition filter. BigQuery refuses it for any other table.
func (c *client) preview(ctx context.Context, wanted *engine.FirstRows, caps result.Caps) (*result.Table, error) {
	id := tableID{wanted.Path[0], wanted.Path[1], wanted.Path[2]}
	metadata, err := c.metadata(ctx, id)
	if err != nil {
		return nil, err
	}
	// Cells come in the table's order, whatever the request's.
	fields := slices.DeleteFunc(metadata.Schema, func(f *bigquery.FieldSchema) bool { return !slices.Contains(wanted.Columns, f.Name) })
	if !slices.EqualFunc(fields, wanted.Columns, func(f *bigquery.FieldSchema, name string) bool { return f.Name == name }) {
		return nil, errMalformedRow
	}
	call := c.rest.Tabledata.List(id.project, id.dataset, id.table).SelectedFields(strings.Join(wanted.Columns, ",")).
		FormatOptionsUseInt64Timestamp(true).Context(ctx)
	return readPages(fields, caps, func(rows int64, token string) ([]*rest.TableRow, string, error) {
		if token != "" {
			call.PageToken(token)
		}
		page, err := call.MaxResults(rows).Do()
		if err != nil {
			return nil, "", err
		}
		return page.Rows, page.PageToken, nil
	})
}
