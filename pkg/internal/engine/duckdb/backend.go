// Package duckdb owns the DuckDB backend: a pool of child processes, each of
// which runs one query at a time under a memory limit of the operating system.
// DuckDB's own limit does not bound strings, and its cache of open databases
// would hide a file that was replaced.
package duckdb

import (
	"cmp"
	"context"
	"errors"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/child"
)

const defaultMemoryLimitMB = 2048

// Options configures a Backend. A number left at zero takes its default.
// MemoryLimitMB bounds what each child may use beyond its size at rest.
type Options = child.Options

// Backend serves one DuckDB file.
//
// Tables takes table, schema.table, file.table and file.schema.table, where
// file is the file's name up to its first dot. In Run, the nth value is
// getvariable('_gw_n'). In Survey, a view that does not work here, such as one
// over an outside file, has no columns.
type Backend struct{ child.Backend }

var _ engine.Backend = (*Backend)(nil)

// New returns a backend. It starts no process and does not open the file.
func New(options Options) (*Backend, error) {
	if options.MemoryLimitMB < 0 {
		return nil, errors.New("the memory limit cannot be negative")
	}
	options.MemoryLimitMB = cmp.Or(options.MemoryLimitMB, defaultMemoryLimitMB)
	b, err := child.New(childEngine, options)
	if err != nil {
		return nil, err
	}
	return &Backend{b}, nil
}

// Ping implements engine.Backend.
func (b *Backend) Ping(ctx context.Context) error {
	_, err := b.Describe(ctx, "SELECT 1")
	return err
}

// ExcessPrivileges implements engine.Inspector. There is no login, and the
// file is always opened read-only.
func (b *Backend) ExcessPrivileges(context.Context) ([]string, error) { return nil, nil }
