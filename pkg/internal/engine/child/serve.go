package child

import (
	"context"
	"encoding/gob"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
)

// Serve returns at once unless this process is a child of the engine. A child
// exits here, so the program's main never runs in it. Requests are read while
// a query runs, so it ends as soon as its parent closes the pipe or dies.
func Serve(e Engine) {
	if os.Getenv(e.markerVariable()) == "" {
		return
	}
	// A service manager signals every process of the service. The gateway must
	// still be able to finish its calls.
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)

	// If a goroutine enters a blocking read just as the collector stops the world, Go 1.26 waits for that read for
	// up to a minute, and the query with it. A non-blocking pipe is read through the runtime's poller instead.
	if syscall.SetNonblock(requestsFD, true) != nil {
		os.Exit(1)
	}
	s := &server{engine: e, encoder: gob.NewEncoder(os.NewFile(repliesFD, "replies"))}
	// This goroutine is tied to its thread during initialisation, which would cost each request a change of thread.
	go s.serve(gob.NewDecoder(os.NewFile(requestsFD, "requests")))
	select {}
}

// server holds a child's state. The parent sends a request only after the
// outcome of the last, so one is handled at a time.
type server struct {
	engine  Engine
	handle  Handler
	encoder *gob.Encoder
	// done is closed when the last request has been answered.
	done chan struct{}
}

// serve ends the process when the requests end.
func (s *server) serve(decoder *gob.Decoder) {
	interrupt := func() {}
	for {
		var req Request
		if decoder.Decode(&req) != nil {
			os.Exit(0)
		}
		if req.Op == OpInterrupt {
			interrupt()
			continue
		}
		interrupt = s.begin(req)
	}
}

// begin starts on a request, and returns a function that interrupts it.
func (s *server) begin(req Request) context.CancelFunc {
	if s.done != nil {
		<-s.done
	}
	done := make(chan struct{})
	s.done = done
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer close(done)
		defer cancel()
		if s.encoder.Encode(Reply{}) != nil || s.send(s.answer(ctx, req)) != nil {
			os.Exit(1)
		}
	}()
	return cancel
}

// send announces a large result first, so that the gateway can wait for the memory to read it into.
func (s *server) send(reply Reply) error {
	if reply.Result == nil || len(reply.Result.Rows) <= result.SmallBytes {
		return s.encoder.Encode(reply)
	}
	// An empty reply follows, since a decoder keeps its last message in memory.
	return errors.Join(s.encoder.Encode(Reply{ComingBytes: len(reply.Result.Rows)}), s.encoder.Encode(reply), s.encoder.Encode(Reply{}))
}

func (s *server) answer(ctx context.Context, req Request) Reply {
	if req.Op == opProbe {
		if err := s.engine.Probe(req.Options.Path); err != nil {
			return Reply{Failure: engine.Unavailable(err.Error())}
		}
		return Reply{}
	}
	if req.Op == opStart {
		// A core dump would hold the warehouse's data and the pseudonym key.
		err := Limit(syscall.RLIMIT_CORE, 0)
		if err == nil {
			s.handle, err = s.engine.Start(req.Options)
		}
		if err != nil {
			return Reply{Failure: engine.Unavailable(err.Error())}
		}
		// One request runs at a time, and the engine has counted the cores for its own threads. With an
		// idle processor, Go would spin at each hand-off, and keep polling during each call into C.
		runtime.GOMAXPROCS(1)
		return Reply{}
	}
	if req.Streams { // a full pipe holds the engine back
		req.Query.Caps.Send = func(batch *result.Table) bool { return s.encoder.Encode(Reply{Batch: batch}) == nil }
	}
	reply := s.handle(ctx, req)
	if reply.Failure != nil && req.Op == OpRun && reply.Failure.Code != fault.Unavailable {
		reply.Failure.Engine = "" // it may hold data, and nobody may be shown it
	}
	return reply
}

// Limit lowers a resource limit of this process for good.
func Limit(resource int, limit uint64) error {
	var inherited syscall.Rlimit
	if err := syscall.Getrlimit(resource, &inherited); err != nil {
		return err
	}
	limit = min(limit, inherited.Cur)
	return syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: limit})
}
