package duckdb

import (
	"context"
	"encoding/gob"
	"os"
	"os/signal"
	"syscall"

	"warehouse-mcp/pkg/internal/backend"
	"warehouse-mcp/pkg/internal/backend/duckdb/engine"
)

// enginePercent is the part of the memory limit that DuckDB may plan with. The
// rest is for what it does not count: strings in flight, results, and the
// allocator's own waste.
const enginePercent = 70

// A child leaves here, so the program's main never runs in it.
func init() {
	if os.Getenv(childVariable) != "" {
		serve(os.NewFile(requestsFD, "requests"), os.NewFile(repliesFD, "replies"))
	}
}

// serve is the life of a child. It ends when the parent closes the pipe or
// dies. Requests are read while a query runs, so that is noticed at once.
func serve(requests, replies *os.File) {
	// A service manager signals every process of the service. The gateway must
	// still be able to finish its calls.
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)

	c := &child{encoder: gob.NewEncoder(replies)}
	decoder := gob.NewDecoder(requests)
	interrupt := func() {}
	for {
		var req request
		if decoder.Decode(&req) != nil {
			os.Exit(0)
		}
		if req.Op == opInterrupt {
			interrupt()
			continue
		}
		interrupt = c.begin(req)
	}
}

// child holds a child's state. The parent sends a request only after the
// outcome of the last, so one is handled at a time.
type child struct {
	encoder *gob.Encoder
	engine  *engine.Engine
	// done is closed when the last request has been answered.
	done chan struct{}
}

// begin starts on a request, and returns a function that interrupts it.
func (c *child) begin(req request) context.CancelFunc {
	if c.done != nil {
		<-c.done
	}
	done := make(chan struct{})
	c.done = done
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer close(done)
		defer cancel()
		if c.encoder.Encode(reply{}) != nil || c.encoder.Encode(c.answer(ctx, req)) != nil {
			os.Exit(1)
		}
	}()
	return cancel
}

func (c *child) answer(ctx context.Context, req request) reply {
	var answer reply
	var err error
	switch req.Op {
	case opOpen:
		if err := c.open(req.Options); err != nil {
			return reply{Failure: backend.Unavailable(err.Error())}
		}
	case opTables:
		answer.Tables, err = c.engine.Tables(ctx, req.Names)
	case opSurvey:
		answer.Surveyed, err = c.engine.Survey(ctx)
	case opDescribe:
		answer.Columns, err = c.engine.Describe(ctx, req.Query.SQL)
	case opRun:
		answer.Result, err = c.engine.Run(ctx, req.Query)
	}
	if err == nil {
		return answer
	}
	failure := engine.Rebuild(err)
	if req.Op == opRun {
		failure.Engine = "" // it may hold data, and nobody may be shown it
	}
	return reply{Failure: failure, Spent: engine.Damages(err)}
}

func (c *child) open(options Options) (err error) {
	limit := uint64(options.MemoryLimitMB) << 20
	if c.engine, err = engine.Open(options.Path, limit/100*enginePercent); err != nil {
		return err
	}
	// A core dump would hold the warehouse's data and the pseudonym key.
	if err := syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}); err != nil {
		return err
	}
	return limitMemory(limit)
}
