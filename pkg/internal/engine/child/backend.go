// Package child owns the child processes in which an embedded engine runs: the
// pool, the protocol and the life of a child. Each runs one query at a time.
//
// A child is this same executable. An engine's package calls Serve as it is
// initialised, so importing it is enough to make a program able to serve as one.
package child

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/sql/schema"
)

const defaultMaxConnections = 4

// Engine is what sets one engine's children apart.
type Engine struct {
	// Name stands in messages and, in lower case, in the name of the process.
	Name string
	// Environment names the gateway's variables that a child needs.
	Environment []string
	// InterruptGrace is how long an interrupted child has to answer before it
	// is killed.
	InterruptGrace time.Duration
	// ReplaceOnFileChange is set if a child cannot reopen its file, so that a changed file needs a new child.
	ReplaceOnFileChange bool
	// LogSuffix ends the name of the write-ahead log that such a child reads with its file.
	LogSuffix string
	// IdleTimeout, if set, ends a child that has run no query for so long, which frees its files.
	IdleTimeout time.Duration
	// Probe is for PingWithoutLock. It reports a file that a writer holds.
	Probe func(path string) error
	// CheckFile, if set, runs in the gateway before and after each call.
	CheckFile func(path string) *engine.Failure
	// Start runs once in each child, and sets its limits.
	Start func(Options) (Handler, error)
}

// Handler answers a child's requests, one at a time. An interrupt ends ctx.
type Handler func(ctx context.Context, req Request) Reply

// markerVariable names the environment variable that makes a process a child of this engine.
func (e Engine) markerVariable() string {
	return "WAREHOUSE_MCP_INTERNAL_" + strings.ToUpper(e.Name) + "_CHILD"
}

// Options configures a Backend.
type Options struct {
	// Path may be empty with Attach or AllowedPaths.
	Path string
	// Attach maps names to the absolute paths of further database files.
	Attach map[string]string
	// AllowedPaths holds the absolute paths of the folders whose files may be read.
	AllowedPaths []string
	// WorkingFolder is where a relative path in SQL starts.
	WorkingFolder string
	// MemoryLimitMB is for Engine.Start to apply. It is zero if the engine has
	// bounds of its own.
	MemoryLimitMB int
	// MaxConnections bounds the number of children, apart from spares. Zero takes the default.
	MaxConnections int
}

// Backend implements engine.Backend, except for Ping and ExcessPrivileges, which the engine adds.
type Backend struct{ *pool }

// New returns a backend. It starts no process and does not open the file.
func New(e Engine, options Options) (b Backend, err error) {
	if options.Path == "" && len(options.Attach) == 0 && len(options.AllowedPaths) == 0 {
		return b, fmt.Errorf("a %s connection needs the path of a database file", e.Name)
	}
	if options.MaxConnections < 0 {
		return b, errors.New("the number of connections cannot be negative")
	}
	if options.Path != "" {
		if options.Path, err = filepath.Abs(options.Path); err != nil {
			return b, fmt.Errorf("resolving the path of the %s file: %w", e.Name, err)
		}
	}
	size := cmp.Or(options.MaxConnections, defaultMaxConnections)
	slots := make(chan struct{}, engine.WithSpares(size))
	return Backend{&pool{engine: e, options: options, size: size, slots: slots, workers: map[*Worker]struct{}{}}}, nil
}

// Path is the absolute path of the file.
func (b Backend) Path() string { return b.options.Path }

// TimeZone implements engine.Backend. A child always runs in UTC.
func (Backend) TimeZone() string { return "UTC" }

// Tables implements engine.Backend.
func (b Backend) Tables(ctx context.Context, names [][]string) ([]*schema.Table, error) {
	reply, err := b.call(ctx, Request{Op: OpTables, Names: names})
	if err != nil {
		return nil, err
	}
	tables := make([]*schema.Table, len(names))
	for i, table := range reply.Tables {
		tables[i] = &table
	}
	return tables, nil
}

// Survey implements engine.Inspector.
func (b Backend) Survey(ctx context.Context) ([]schema.Surveyed, error) {
	reply, err := b.call(ctx, Request{Op: OpSurvey})
	return reply.Surveyed, err
}

// Caveats implements engine.Inspector. A file has neither child tables nor row security, so only data files have any.
func (b Backend) Caveats(ctx context.Context, paths [][]string) (map[int]schema.Caveats, error) {
	if len(b.options.AllowedPaths) == 0 {
		return nil, nil
	}
	reply, err := b.call(ctx, Request{Op: OpCaveats, Names: paths})
	return reply.Caveats, err
}

// Describe implements engine.Backend.
func (b Backend) Describe(ctx context.Context, sql string) ([]schema.Column, error) {
	reply, err := b.call(ctx, Request{Op: OpDescribe, Query: engine.Query{SQL: sql}})
	return reply.Columns, err
}

// Run implements engine.Backend.
func (b Backend) Run(ctx context.Context, query engine.Query) (*result.Table, error) {
	query.Shape = nil // a child keeps no statements
	reply, err := b.call(ctx, Request{Op: OpRun, Query: query, Streams: query.Caps.Send != nil})
	return reply.Result, err
}
