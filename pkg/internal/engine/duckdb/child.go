package duckdb

import (
	"context"
	"time"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/child"
	"warehouse-mcp/pkg/internal/engine/duckdb/embedded"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// enginePercent is the part of the memory limit that DuckDB may plan with. The
// rest is for what it does not count: strings in flight, results, and the
// allocator's own waste.
const enginePercent = 70

// spentPercent is the growth at which a child is replaced. Allocators keep what
// a large query took, and the next caller's might fail for want of the rest.
const spentPercent = 80

var children = child.Engine{
	Name: "DuckDB",
	// DuckDB does not look for an interrupt while it plans, or inside one call
	// of a function.
	InterruptGrace: 300 * time.Millisecond,
	KeepsFile:      true,
	LogSuffix:      ".wal",
	Start:          start,
}

func init() { child.Serve(children) }

func start(options Options) (child.Handler, error) {
	limit := uint64(options.MemoryLimitMB) << 20
	e, err := embedded.Open(options.Path, limit/100*enginePercent)
	if err != nil {
		return nil, err
	}
	grown, err := limitMemory(limit)
	f := &file{engine: e}
	return func(ctx context.Context, req child.Request) child.Reply {
		reply := f.answer(ctx, req)
		reply.Spent = reply.Spent || grown() > limit/100*spentPercent
		return reply
	}, err
}

type file struct {
	engine *embedded.Engine
	shapes engine.Shapes
}

func (f *file) answer(ctx context.Context, req child.Request) (answer child.Reply) {
	var err error
	switch req.Op {
	case child.OpTables:
		answer.Tables, err = f.engine.Tables(ctx, req.Names)
	case child.OpSurvey:
		answer.Surveyed, err = f.engine.Survey(ctx)
	case child.OpDescribe:
		answer.Columns, err = f.engine.Describe(ctx, req.Query.SQL)
	case child.OpRun:
		lookUp := func(names [][]string) (map[int]schema.Table, error) { return f.engine.Tables(ctx, names) }
		if misfit := f.shapes.Check(req.Query.Tables, lookUp); misfit != nil {
			return child.Reply{Failure: misfit}
		}
		answer.Result, err = f.engine.Run(ctx, req.Query)
	}
	if err != nil {
		return child.Reply{Failure: embedded.ToFailure(err), Spent: embedded.Damages(err)}
	}
	return answer
}
