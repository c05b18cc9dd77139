package gateway

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"
)

// ServeStdio serves one caller until in or ctx ends, or until a reload takes
// the caller's key or role away. Each generation gets a session of its own, so
// that the old one can finish its calls while the new one reads on.
func (g *Gateway) ServeStdio(ctx context.Context, who Identity, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	sessions, failed := errgroup.WithContext(ctx)
	pieces := make(chan piece)
	go readPieces(ctx, in, pieces)
	replies := &lockedWriter{out: out}
	for more := true; more; {
		gen := g.hold()
		caller, err := gen.caller(who, "stdio")
		if err != nil {
			g.release(gen)
			return errors.Join(err, sessions.Wait())
		}
		requests, feed := io.Pipe()
		sessions.Go(func() error {
			defer g.release(gen)
			defer requests.Close()
			return gen.tools.ServeStdio(failed, caller, requests, replies)
		})
		more = forward(failed, pieces, feed, gen.replaced)
	}
	return sessions.Wait()
}

// piece is a line of input or a part of one, and the error that followed it.
type piece struct {
	data []byte
	err  error
}

func readPieces(ctx context.Context, in io.Reader, pieces chan<- piece) {
	reader := bufio.NewReader(in)
	for {
		data, err := reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			err = nil
		}
		select {
		case pieces <- piece{bytes.Clone(data), err}:
		case <-ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

// forward feeds a session whole lines. It reports whether it stopped only
// because the session was replaced.
func forward(ctx context.Context, pieces <-chan piece, feed *io.PipeWriter, replaced <-chan struct{}) bool {
	defer feed.Close()
	for betweenLines := replaced; ; {
		select {
		case <-ctx.Done():
			return false
		case <-betweenLines:
			return true
		case p := <-pieces:
			if _, err := feed.Write(p.data); err != nil || p.err != nil {
				feed.CloseWithError(p.err)
				return false
			}
			if betweenLines = nil; bytes.HasSuffix(p.data, []byte("\n")) {
				betweenLines = replaced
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
