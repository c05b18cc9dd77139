package bigquery

import (
	"context"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// Caveats implements backend.Inspector. A table's row access policies are not read.
func (b *Backend) Caveats(context.Context, [][]string) (map[int]schema.Caveats, error) {
	return nil, nil
}
