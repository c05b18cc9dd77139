// Package engine owns the contract of a warehouse connection, and what all engines share: the descriptor, the error
// matcher and the check for changed tables. Each engine is a folder below this one, with these files where it needs them:
//
//	descriptor.go   its entry in the list of engines, which is package all
//	backend.go      its Backend: opening, the pool, closing
//	query.go        running a query
//	catalog.go      Tables and Describe
//	inspect.go      Inspector
//	recheck.go      noticing that a table has changed since the policy was checked
//	types.go        its types, as package schema has them
//	values.go       its values, as package result writes them
//	errors.go       from a driver's error to a Failure
//	error_rules.go  the tables that errors.go goes by
//	dialect/        its SQL
//
// An engine that runs in a child process has child.go, and keeps the files from query.go on in embedded/.
package engine

import (
	"context"

	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Backend is a pool of locked-down connections to one warehouse. Making one
// does not connect, and one whose warehouse is down recovers by itself.
//
// Whatever SQL it is handed, the engine itself refuses writes, second
// statements and file access. Every error is a *Failure.
type Backend interface {
	Inspector
	// Tables looks up tables and views by names in unquoted parts, qualified or
	// not. An exact match wins over one that differs in case. The result has
	// an entry for each name, nil where there is no such table.
	Tables(ctx context.Context, names [][]string) ([]*schema.Table, error)
	// Describe gives the result columns of a SELECT without reading its rows.
	Describe(ctx context.Context, sql string) ([]schema.Column, error)
	// Run runs one SELECT. When ctx ends, so does the query in the engine.
	Run(ctx context.Context, query Query) (*result.Table, error)
	// Ping reports whether the warehouse answers.
	Ping(ctx context.Context) error
	// TimeZone names the zone in which SQL runs. It is empty while that is not known.
	TimeZone() string
	// Pool reports the use of the connections.
	Pool() PoolStats
	Close()
}

// Query is one statement to run.
type Query struct {
	SQL string
	// NamesSQL is described at dialect.Assembled.
	NamesSQL string
	// Views is described at dialect.Assembled.
	Views []string
	// Shape is set when SQL of this shape has come before. A backend may then keep its work for the next.
	Shape *Shape
	// Values are bound to the dialect's placeholders, the first to number 1.
	Values []schema.Value
	Caps   result.Caps
	// Tables are those that are read, as they were when the policy was checked
	// against them. If one has changed, Run fails with TablesChanged.
	Tables []*schema.Table
	// Trial marks the gateway's own test of a view. It keeps no idle connection open, nor a file locked.
	Trial bool
	// UTC makes the query run in UTC, whatever TimeZone says.
	UTC bool
	// Role and Key name the caller, for an engine that labels its jobs.
	Role, Key string
	// HidesRows is set when a dataset that is read may hold rows that the
	// caller must not learn of. An engine then closes what its barrier does
	// not: it may plan without statistics, or give no detail of a run-time error.
	HidesRows bool
	// HidesSizes is set when a count of bytes would tell of hidden rows or masked values. So would a plan from statistics.
	HidesSizes bool
	// Reserve, if set, is called by an engine that bills by the byte, before
	// anything is billed. An error, which is a *Failure, ends the query.
	Reserve func(ctx context.Context, estimate Estimate) (Allowance, error)
	// FirstRows, if set, is all that SQL reads. An engine that refuses the SQL may read them in another way.
	FirstRows *FirstRows
}

// Shape is a query's SQL, apart from the literals in which it differs from others.
type Shape struct {
	// Template is one pointer for all queries that have this shape, the same tables and the same UTC.
	Template *sqltext.Template
	// Literals fill it to give the SQL. Each is a plain number, or a string with no backslash, that is compared with something.
	// In every query of the shape it is of one kind: a string, a decimal, an integer of 32 bits or a wider one.
	Literals []string
	// OnlyCompared is set when nothing that can fail is computed from Query.Values alone, as it is in 1 / $1.
	// A plan that knows the values fails on that at once, and one that does not only on meeting a row.
	OnlyCompared bool
}

// FirstRows asks for any rows of a table.
type FirstRows struct {
	// Path is the table's, and Columns are in the table's order.
	Path, Columns []string
}

// PoolStats counts a backend's connections.
type PoolStats struct{ InUse, Open, Max int }

// WithSpares is how many connections a pool of that size may have open. The spare ones
// are for keys that hold none, while other keys are stuck on all the rest.
func WithSpares(size int) int { return 2 * size }
