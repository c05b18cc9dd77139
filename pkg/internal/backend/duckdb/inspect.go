package duckdb

import (
	"context"

	"warehouse-mcp/pkg/internal/schema"
)

// Survey implements backend.Inspector. A view that does not work here, such as
// one over an outside file, has no columns.
func (b *Backend) Survey(ctx context.Context) ([]schema.Surveyed, error) {
	answer, err := b.pool.call(ctx, request{Op: opSurvey})
	return answer.Surveyed, err
}

// ExcessPrivileges implements backend.Inspector. There is no login, and the
// file is always opened read-only.
func (b *Backend) ExcessPrivileges(context.Context) ([]string, error) { return nil, nil }
