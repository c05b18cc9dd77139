package bigquery

import (
	"cmp"
	"context"
	"slices"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// recheck fails if a table is no longer as the query was written for. BigQuery
// has no version of a whole catalog to go by, so it asks each time.
func (b *Backend) recheck(ctx context.Context, expected []*schema.Table) error {
	paths := distinctPaths(expected)
	found, err := b.Tables(ctx, paths)
	if err != nil {
		return err
	}
	for _, table := range expected {
		i, _ := slices.BinarySearchFunc(paths, table.Path, slices.Compare)
		if !engine.Compatible(table, cmp.Or(found[i], &schema.Table{})) {
			return engine.TablesChanged()
		}
	}
	return nil
}

// distinctPaths lists the tables' paths, sorted.
func distinctPaths(tables []*schema.Table) [][]string {
	paths := make([][]string, len(tables))
	for i, table := range tables {
		paths[i] = table.Path
	}
	slices.SortFunc(paths, slices.Compare)
	return slices.CompactFunc(paths, slices.Equal)
}
