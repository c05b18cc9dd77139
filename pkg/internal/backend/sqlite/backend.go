// Package sqlite owns the SQLite backend: a pool of child processes, each of
// which runs one query at a time. The engine has one heap limit for a whole
// process, so in a shared one a greedy query would starve the others; and it
// looks for no interrupt inside a function, where one call can take hours.
//
// A child is this same executable. Importing the package is enough to make a
// program able to serve as one.
package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"warehouse-mcp/pkg/internal/backend"
	"warehouse-mcp/pkg/internal/result"
	"warehouse-mcp/pkg/internal/schema"
)

const defaultMaxConnections = 4

// Options configures a Backend.
type Options struct {
	Path string
	// MaxConnections bounds the number of children. Zero takes the default.
	MaxConnections int
}

// Backend serves one SQLite file.
type Backend struct{ pool *pool }

var (
	_ backend.Backend   = (*Backend)(nil)
	_ backend.Inspector = (*Backend)(nil)
)

// New returns a backend. It starts no process and does not open the file.
func New(options Options) (*Backend, error) {
	if options.Path == "" {
		return nil, errors.New("a SQLite connection needs the path of a database file")
	}
	if options.MaxConnections < 0 {
		return nil, errors.New("the number of connections cannot be negative")
	}
	path, err := filepath.Abs(options.Path)
	if err != nil {
		return nil, fmt.Errorf("resolving the path of the SQLite file: %w", err)
	}
	return &Backend{newPool(path, cmp.Or(options.MaxConnections, defaultMaxConnections))}, nil
}

// Tables takes table and main.table.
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

// Run implements backend.Backend. The nth value is ?n. The dialect keeps the
// caller's names in the query itself, so NamesSQL is not read.
func (b *Backend) Run(ctx context.Context, query backend.Query) (*result.Table, error) {
	answer, err := b.pool.call(ctx, request{Op: opRun, Query: query})
	return answer.Result, err
}

// Ping implements backend.Backend.
func (b *Backend) Ping(ctx context.Context) error {
	_, err := b.Tables(ctx, nil)
	return err
}

// Survey implements backend.Inspector.
func (b *Backend) Survey(ctx context.Context) ([]schema.Surveyed, error) {
	answer, err := b.pool.call(ctx, request{Op: opSurvey})
	return answer.Survey, err
}

// ExcessPrivileges implements backend.Inspector. The login is the account that
// the gateway runs as.
func (b *Backend) ExcessPrivileges(context.Context) ([]string, error) {
	const mayWrite = 2 // W_OK
	if _, err := os.Stat(b.pool.path); err != nil {
		return nil, backend.Unavailable(err.Error())
	}
	if syscall.Access(b.pool.path, mayWrite) != nil {
		return nil, nil
	}
	return []string{"the gateway's account may write to the database file"}, nil
}

// Pool implements backend.Backend.
func (b *Backend) Pool() backend.PoolStats { return b.pool.stats() }

// Close ends every child, and with it any query under way.
func (b *Backend) Close() { b.pool.close() }
