package child

import (
	"context"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Database is an open database inside a child. Its methods are those of engine.Backend, but its errors are its own.
type Database interface {
	// Tables is keyed by position in names, and lacks the tables that do not exist.
	Tables(ctx context.Context, names [][]string) (map[int]schema.Table, error)
	Survey(ctx context.Context) ([]schema.Surveyed, error)
	Describe(ctx context.Context, sql string) ([]schema.Column, error)
	Run(ctx context.Context, query engine.Query) (*result.Table, error)
}

// Answer is the core of a Handler: it calls the method of db that req asks for. It runs no query whose tables have
// changed. checker must last no longer than db's version of the file.
func Answer(ctx context.Context, db Database, checker *engine.TableChecker, req Request) (reply Reply, err error) {
	switch req.Op {
	case OpTables:
		reply.Tables, err = db.Tables(ctx, req.Names)
	case OpSurvey:
		reply.Surveyed, err = db.Survey(ctx)
	case OpDescribe:
		reply.Columns, err = db.Describe(ctx, req.Query.SQL)
	case OpRun:
		lookUp := func(names [][]string) (map[int]schema.Table, error) { return db.Tables(ctx, names) }
		if changed := checker.Check(req.Query.Tables, lookUp); changed != nil {
			return Reply{}, changed
		}
		reply.Result, err = db.Run(ctx, req.Query)
	}
	return reply, err
}
