package duckdb

import (
	"context"
	"time"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/child"
	"warehouse-mcp/pkg/internal/engine/duckdb/embedded"
)

// enginePercent is the part of the memory limit that DuckDB may plan with. The
// rest is for what it does not count: strings in flight, results, and the
// allocator's own waste.
const enginePercent = 70

// replaceAtPercent is the part of the limit past which a child is replaced. Allocators keep what
// a large query took, so the next caller's query might run out of memory.
const replaceAtPercent = 80

var childEngine = child.Engine{
	Name: "DuckDB",
	// DuckDB does not look for an interrupt while it plans, or inside one call
	// of a function.
	InterruptGrace:      300 * time.Millisecond,
	ReplaceOnFileChange: true,
	LogSuffix:           ".wal",
	Start:               start,
}

func init() { child.Serve(childEngine) }

func start(options Options) (child.Handler, error) {
	limit := uint64(options.MemoryLimitMB) << 20
	db, err := embedded.Open(options.Path, limit/100*enginePercent)
	if err != nil {
		return nil, err
	}
	grown, err := limitMemory(limit)
	if err != nil {
		return nil, err
	}
	var checker engine.TableChecker
	return func(ctx context.Context, req child.Request) child.Reply {
		reply, err := child.Answer(ctx, db, &checker, req)
		if err != nil {
			reply = child.Reply{Failure: embedded.ToFailure(err), MustReplace: embedded.NeedsNewProcess(err)}
		}
		reply.MustReplace = reply.MustReplace || grown() > limit/100*replaceAtPercent
		return reply
	}, nil
}
