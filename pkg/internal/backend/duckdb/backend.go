// Package duckdb owns the DuckDB backend: a pool of child processes, each of
// which runs one query at a time under a memory limit of the operating system.
// DuckDB's own limit does not bound strings, and its cache of open databases
// would hide a file that was replaced.
//
// A child is this same executable. Importing the package is enough to make a
// program able to serve as one.
package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"warehouse-mcp/pkg/internal/backend"
	"warehouse-mcp/pkg/internal/result"
	"warehouse-mcp/pkg/internal/schema"
)

const (
	defaultMemoryLimitMB  = 2048
	defaultMaxConnections = 4
)

// Options configures a Backend. A number left at zero takes its default.
type Options struct {
	Path string
	// MemoryLimitMB bounds what each child may use beyond its size at rest.
	MemoryLimitMB int
	// MaxConnections bounds the number of children.
	MaxConnections int
}

// Backend serves one DuckDB file.
type Backend struct{ pool *pool }

var _ backend.Backend = (*Backend)(nil)

// New returns a backend. It starts no process and does not open the file.
func New(options Options) (*Backend, error) {
	if options.Path == "" {
		return nil, errors.New("a DuckDB connection needs the path of a database file")
	}
	if options.MemoryLimitMB < 0 || options.MaxConnections < 0 {
		return nil, errors.New("the memory limit and the number of connections cannot be negative")
	}
	path, err := filepath.Abs(options.Path)
	if err != nil {
		return nil, fmt.Errorf("resolving the path of the DuckDB file: %w", err)
	}
	return &Backend{pool: newPool(Options{
		Path:           path,
		MemoryLimitMB:  cmp.Or(options.MemoryLimitMB, defaultMemoryLimitMB),
		MaxConnections: cmp.Or(options.MaxConnections, defaultMaxConnections),
	})}, nil
}

// Tables takes table, schema.table, file.table and file.schema.table, where
// file is the file's name up to its first dot.
func (b *Backend) Tables(ctx context.Context, names [][]string) ([]*schema.Table, error) {
	answer, err := b.pool.call(ctx, request{Op: opTables, Names: names})
	if err != nil {
		return nil, err
	}
	tables := make([]*schema.Table, len(names))
	for i, table := range answer.Tables {
		tables[i] = &table
	}
	return tables, nil
}

// Describe implements backend.Backend.
func (b *Backend) Describe(ctx context.Context, sql string) ([]schema.Column, error) {
	answer, err := b.pool.call(ctx, request{Op: opDescribe, Query: backend.Query{SQL: sql}})
	return answer.Columns, err
}

// Run implements backend.Backend. The nth value is getvariable('_gw_n').
func (b *Backend) Run(ctx context.Context, query backend.Query) (*result.Table, error) {
	answer, err := b.pool.call(ctx, request{Op: opRun, Query: query})
	return answer.Result, err
}

// Ping implements backend.Backend.
func (b *Backend) Ping(ctx context.Context) error {
	_, err := b.Describe(ctx, "SELECT 1")
	return err
}

// Pool implements backend.Backend.
func (b *Backend) Pool() backend.PoolStats { return b.pool.stats() }

// Close ends every child, and with it any query under way.
func (b *Backend) Close() { b.pool.close() }
