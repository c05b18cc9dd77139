// Package sqlite owns the SQLite backend: a pool of child processes, each of
// which runs one query at a time. The engine has one heap limit for a whole
// process, so in a shared one a greedy query would starve the others; and it
// looks for no interrupt inside a function, where one call can take hours.
package sqlite

import (
	"context"
	"os"
	"syscall"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/child"
)

// Options configures a Backend.
type Options struct {
	Path string
	// MaxConnections bounds the number of children. Zero takes the default.
	MaxConnections int
}

// Backend serves one SQLite file.
//
// Tables takes table and main.table. In Run, the nth value is ?n. The dialect
// keeps the caller's names in the query itself, so NamesSQL is not read.
type Backend struct{ child.Backend }

var _ engine.Backend = (*Backend)(nil)

// New returns a backend. It starts no process and does not open the file.
func New(options Options) (*Backend, error) {
	e := childEngine
	e.CheckFile = new(logOwner).check
	b, err := child.New(e, child.Options{Path: options.Path, MaxConnections: options.MaxConnections})
	if err != nil {
		return nil, err
	}
	return &Backend{b}, nil
}

// Ping implements engine.Backend.
func (b *Backend) Ping(ctx context.Context) error {
	_, err := b.Tables(ctx, nil)
	return err
}

// ExcessPrivileges implements engine.Inspector. The login is the account that
// the gateway runs as.
func (b *Backend) ExcessPrivileges(context.Context) ([]string, error) {
	const mayWrite = 2 // W_OK
	if _, err := os.Stat(b.Path()); err != nil {
		return nil, engine.Unavailable(err.Error())
	}
	if syscall.Access(b.Path(), mayWrite) != nil {
		return nil, nil
	}
	return []string{"the gateway's account may write to the database file"}, nil
}
