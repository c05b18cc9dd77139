package sqlite

import (
	"context"
	"errors"
	"runtime/debug"
	"syscall"
	"time"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/child"
	"warehouse-mcp/pkg/internal/engine/sqlite/embedded"
	"warehouse-mcp/pkg/internal/fault"
)

const (
	// goHeapBytes makes the collector keep up with the copies of large values.
	goHeapBytes = 64 << 20
	// spillBytes bounds each temporary file of a sort.
	spillBytes = 2 << 30
	// optimisticFor is how long a call goes on starting again for writers' sake.
	optimisticFor = time.Second
)

// children get no grace: a cancelled query's child is killed at once.
var children = child.Engine{Name: "SQLite", Environment: []string{"SQLITE_TMPDIR", "TMPDIR"}, Start: start}

func init() { child.Serve(children) }

func start(options child.Options) (child.Handler, error) {
	debug.SetMemoryLimit(goHeapBytes)
	return (&file{path: options.Path}).answer, child.Limit(syscall.RLIMIT_FSIZE, spillBytes)
}

// file is a child's database, which it opens again after each change.
type file struct {
	path   string
	engine *embedded.Engine
	shapes engine.Shapes
}

func (f *file) answer(_ context.Context, req child.Request) child.Reply {
	answer, err := f.read(req)
	if err == nil {
		return answer
	}
	failure := embedded.ToFailure(err)
	if failure.Code == fault.Unavailable {
		f.close()
	}
	// Only its end makes a child give back the memory of a query that hit a limit.
	return child.Reply{Failure: failure, Spent: failure.Code == fault.TooExpensive}
}

// read answers from one state of the file. It takes the file's lock only if
// writers leave it no other way.
func (f *file) read(req child.Request) (child.Reply, error) {
	for began := time.Now(); time.Since(began) < optimisticFor; {
		if answer, err := f.try(req, embedded.Optimistic); !errors.Is(err, embedded.ErrDisturbed) {
			return answer, err
		}
	}
	return f.try(req, embedded.Locked)
}

func (f *file) try(req child.Request, locking embedded.Locking) (answer child.Reply, err error) {
	if f.engine == nil || f.engine.Stale() {
		f.close()
		if f.engine, err = embedded.Open(f.path, locking); errors.Is(err, embedded.ErrDisturbed) {
			return answer, err
		} else if err != nil {
			return answer, engine.Unavailable(err.Error())
		}
	}
	answer, err = f.handle(req)
	disturbed := f.engine.Disturbed()
	if disturbed || !f.engine.MayIdle() {
		f.close()
	}
	if disturbed {
		return child.Reply{}, embedded.ErrDisturbed
	}
	return answer, err
}

func (f *file) handle(req child.Request) (answer child.Reply, err error) {
	switch req.Op {
	case child.OpTables:
		answer.Tables, err = f.engine.Tables(req.Names)
	case child.OpSurvey:
		answer.Surveyed, err = f.engine.Survey()
	case child.OpDescribe:
		answer.Columns, err = f.engine.Describe(req.Query.SQL)
	case child.OpRun:
		if misfit := f.shapes.Check(req.Query.Tables, f.engine.Tables); misfit != nil {
			return answer, misfit
		}
		answer.Result, err = f.engine.Run(req.Query)
		// A writer may have come between the check and the query.
		if f.engine.SchemaChanged() {
			return child.Reply{}, engine.TablesChanged()
		}
	}
	return answer, err
}

func (f *file) close() {
	if f.engine != nil {
		f.engine.Close()
		f.engine, f.shapes = nil, engine.Shapes{}
	}
}
