package gateway

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"warehouse-mcp/pkg/internal/auth"
)

// stdioChannel stands for the key in the audit lines of a role that is served without one.
const stdioChannel = "stdio"

// chunkBytes is more than the longest message, so a session gets each valid line whole.
// A client therefore cannot keep an old policy in force by sending half a line.
const chunkBytes = 2 << 20

// ServeStdio serves one caller until in or ctx ends, or until the caller's key or
// role is taken away or expires. Each snapshot gets a session of its own,
// so that the old one can finish its calls while the new one reads on.
func (g *Gateway) ServeStdio(ctx context.Context, who Identity, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	sessions, sessionCtx := errgroup.WithContext(ctx)
	chunks := make(chan chunk)
	go readChunks(ctx, in, chunks)
	replies := &lockedWriter{out: out}
	recheck := func() error {
		_, err := g.current.Load().caller(who, stdioChannel)
		return err
	}
	for more := true; more; {
		snap := g.acquire()
		found, err := snap.caller(who, stdioChannel)
		if err != nil {
			g.release(snap)
			return errors.Join(err, sessions.Wait())
		}
		caller := *found
		caller.Recheck = recheck
		requests, feed := io.Pipe()
		sessions.Go(func() error {
			defer g.release(snap)
			defer requests.Close()
			return snap.tools.ServeStdio(sessionCtx, &caller, requests, replies)
		})
		more = forward(sessionCtx, chunks, feed, snap.replaced, recheck)
	}
	return sessions.Wait()
}

// chunk is a line of input, or a part of one that is too long to be served, and the error that followed it.
type chunk struct {
	data []byte
	err  error
}

func readChunks(ctx context.Context, in io.Reader, chunks chan<- chunk) {
	reader := bufio.NewReaderSize(in, chunkBytes)
	for {
		data, err := reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			err = nil
		}
		select {
		case chunks <- chunk{bytes.Clone(data), err}:
		case <-ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

// forward feeds a session whole lines. It reports whether it stopped only
// because the session was replaced, or its key is gone.
func forward(ctx context.Context, chunks <-chan chunk, feed *io.PipeWriter, replaced <-chan struct{}, recheck func() error) bool {
	defer feed.Close()
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	// In the middle of an overlong line this is nil, so that the next session does not get its tail.
	replacedBetweenLines := replaced
	for {
		select {
		case <-ctx.Done():
			return false
		case <-replacedBetweenLines:
			return true
		case <-ticker.C:
			// A changed key may be back with the next reload.
			if err := recheck(); err != nil && !errors.Is(err, auth.ErrChangedKey) {
				return true
			}
		case next := <-chunks:
			if _, err := feed.Write(next.data); err != nil || next.err != nil {
				feed.CloseWithError(next.err)
				return false
			}
			replacedBetweenLines = nil
			if bytes.HasSuffix(next.data, []byte("\n")) {
				replacedBetweenLines = replaced
			}
		}
	}
}

// lockedWriter keeps the replies of two sessions apart.
type lockedWriter struct {
	mu  sync.Mutex
	out io.Writer
}

func (w *lockedWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.Write(line)
}
