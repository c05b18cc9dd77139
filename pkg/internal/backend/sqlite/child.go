package sqlite

import (
	"encoding/gob"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"warehouse-mcp/pkg/internal/backend"
	"warehouse-mcp/pkg/internal/backend/sqlite/engine"
	"warehouse-mcp/pkg/internal/fault"
)

const (
	// goHeapBytes makes the collector keep up with the copies of large values.
	goHeapBytes = 64 << 20
	// spillBytes bounds each temporary file of a sort.
	spillBytes = 2 << 30
)

// A child leaves here, so the program's main never runs in it.
func init() {
	if path := os.Getenv(childVariable); path != "" {
		serve(path)
	}
}

// serve is the life of a child. Requests are read while a query runs, so that
// it ends at once when its parent dies.
func serve(path string) {
	// A service manager signals every process of the service. The gateway must
	// still be able to finish its calls.
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	debug.SetMemoryLimit(goHeapBytes)
	// A core dump would hold the warehouse's data and the pseudonym key.
	if errors.Join(lower(syscall.RLIMIT_CORE, 0), lower(syscall.RLIMIT_FSIZE, spillBytes)) != nil {
		os.Exit(1)
	}
	requests := make(chan request)
	go func() {
		for decoder := gob.NewDecoder(os.Stdin); ; {
			var req request
			if decoder.Decode(&req) != nil {
				os.Exit(0)
			}
			requests <- req
		}
	}()
	c, encoder := &child{path: path}, gob.NewEncoder(os.Stdout)
	for encoder.Encode(c.answer(<-requests)) == nil {
		continue
	}
	os.Exit(1)
}

func lower(resource int, limit uint64) error {
	var inherited syscall.Rlimit
	if err := syscall.Getrlimit(resource, &inherited); err != nil {
		return err
	}
	limit = min(limit, inherited.Cur)
	return syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: limit})
}

type child struct {
	path   string
	engine *engine.Engine
}

func (c *child) answer(req request) reply {
	answer, err := c.try(req)
	if err == nil {
		return answer
	}
	failure := engine.Rebuild(err)
	if failure.Code == fault.Unavailable {
		c.close()
	}
	if req.Op == opRun {
		failure.Engine = "" // it may hold data, and nobody may be shown it
	}
	return reply{Failure: failure}
}

func (c *child) try(req request) (answer reply, err error) {
	if c.engine == nil || c.engine.Stale() {
		c.close()
		if c.engine, err = engine.Open(c.path); err != nil {
			return answer, backend.Unavailable(err.Error())
		}
	}
	switch req.Op {
	case opTables:
		answer.Tables, err = c.engine.Tables(req.Names)
	case opDescribe:
		answer.Columns, err = c.engine.Describe(req.Query.SQL)
	case opRun:
		answer.Result, err = c.engine.Run(req.Query)
	case opSurvey:
		answer.Survey, err = c.engine.Survey()
	}
	return answer, err
}

func (c *child) close() {
	if c.engine != nil {
		c.engine.Close()
		c.engine = nil
	}
}
