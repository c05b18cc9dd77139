package listener

import (
	"bytes"
	"container/list"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

const (
	// net/http copies a header as it reads it, and keeps each line in a map.
	costPerByte, costPerLine = 3, 150
	// readAhead is the size of net/http's buffer, which may hold that much of the next request.
	readAhead = 4096
	// maxHeaderLines is checked before each read, so one buffer more can pass.
	maxHeaderLines = 500

	tooManyHeaders = "HTTP/1.1 431 Request Header Fields Too Large\r\nContent-Type: text/plain; charset=utf-8\r\n" +
		"Connection: close\r\n\r\n431 Request Header Fields Too Large: too many header lines"
	// lingerTime lets a client read its refusal, before closing with its request unread resets the connection.
	lingerTime = 500 * time.Millisecond
)

// Conn is a client's connection. The methods that handlers use do nothing on nil, which
// From gives under a server that is not this package's.
type Conn struct {
	*net.TCPConn
	// direct reads and writes TCPConn.
	direct   io.ReadWriter
	listener *listener

	// These are guarded by the listener's mu.
	closed, protected bool
	// hasKey is set once the request under way has been protected.
	hasKey            bool
	list              *list.List
	place, heavyPlace *list.Element
	accepted          time.Time
	// bytes is the memory that the request under way holds, and buffered the most that net/http's buffer can add to the next.
	bytes, buffered int64
	cancel          context.CancelFunc

	// pastHeaders is set from the end of a request's headers until its reply is sent.
	pastHeaders atomic.Bool
	headerLines atomic.Int64
	// writeDelay is how long the reply under way has waited for its reader, less what its size allows.
	writeDelay atomic.Int64
}

type connKey struct{}

// From returns the connection of a request's context.
func From(ctx context.Context) *Conn {
	c, _ := ctx.Value(connKey{}).(*Conn)
	return c
}

// newContext ends at an eviction. net/http notices a closed connection only once a request's body has been read.
func (c *Conn) newContext(ctx context.Context) context.Context {
	c.listener.mu.Lock()
	defer c.listener.mu.Unlock()
	ctx, c.cancel = context.WithCancel(context.WithValue(ctx, connKey{}, c))
	return ctx
}

// Bytes returns the memory of what has been read of the request.
func (c *Conn) Bytes() int64 {
	if c == nil {
		return 0
	}
	c.listener.mu.Lock()
	defer c.listener.mu.Unlock()
	return c.bytes
}

// Protect keeps the connection from eviction until Unprotect. A key must answer for its memory meanwhile.
// At most half of the connections are protected; the others take their chance among the known ones.
func (c *Conn) Protect() {
	if c == nil {
		return
	}
	l := c.listener
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.closed {
		return
	}
	c.hasKey = true
	if l.protected >= l.limits.Connections/2 {
		l.enlist(c, &l.known)
		return
	}
	c.protected = true
	l.protected++
	l.delist(c)
	l.weigh(c, c.bytes)
}

// Unprotect undoes Protect.
func (c *Conn) Unprotect() {
	c.update(func(l *listener) {
		if c.protected {
			c.protected = false
			l.protected--
			l.enlist(c, &l.known)
			l.weigh(c, c.bytes)
		}
	})
}

// Charge counts further memory that the request holds until its reply is sent.
func (c *Conn) Charge(bytes int64) {
	c.update(func(l *listener) { l.weigh(c, c.bytes+bytes) })
}

// update makes a change to an open connection, and closes others if it needs their memory.
func (c *Conn) update(change func(*listener)) {
	if c == nil {
		return
	}
	l := c.listener
	l.mu.Lock()
	if !c.closed {
		change(l)
	}
	evicted := l.makeRoom(c)
	l.mu.Unlock()
	for _, other := range evicted {
		other.abort()
	}
}

func (c *Conn) setState(state http.ConnState) {
	c.pastHeaders.Store(state == http.StateActive)
	if state != http.StateIdle {
		return
	}
	c.headerLines.Store(0)
	c.writeDelay.Store(0)
	c.update(func(l *listener) {
		if c.hasKey {
			l.enlist(c, &l.known)
		} else {
			l.enlist(c, &l.keyless)
		}
		c.hasKey = false
		l.weigh(c, 0) // so that it counts as heavy from now
		l.weigh(c, c.buffered)
	})
}

// Read counts what it reads, before net/http spends memory on it.
func (c *Conn) Read(buffer []byte) (int, error) {
	inHeaders := !c.pastHeaders.Load()
	if inHeaders && c.headerLines.Load() > maxHeaderLines {
		return 0, c.refuseHeaders()
	}
	n, err := c.direct.Read(buffer)
	if n == 0 {
		return 0, err
	}
	tail := buffer[max(0, n-readAhead):n] // only a body is read in larger parts
	lines := int64(bytes.Count(tail, []byte{'\n'}))
	isFirst := inHeaders && c.headerLines.Add(lines) == lines
	c.update(func(l *listener) {
		if isFirst {
			c.buffered = 0
			l.enlist(c, c.list)
		}
		c.buffered = max(c.buffered, int64(len(tail))*costPerByte+lines*costPerLine)
		if !c.protected {
			l.weigh(c, c.bytes+int64(n)*costPerByte+lines*costPerLine)
		}
	})
	return n, err
}

// refuseHeaders answers in place of net/http, which counts only the bytes of headers.
func (c *Conn) refuseHeaders() error {
	if _, err := c.Write([]byte(tooManyHeaders)); err == nil && c.CloseWrite() == nil && c.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, c.TCPConn) // it ends with the client, the deadline or an eviction
	}
	return io.EOF
}

// Write drops a client that does not read its reply. The server's own WriteTimeout
// would not do, since it also runs while a query does.
func (c *Conn) Write(data []byte) (int, error) {
	began := time.Now()
	allowance := time.Duration(len(data)) * time.Microsecond
	if err := c.SetWriteDeadline(began.Add(c.listener.limits.WriteTimeout + allowance - time.Duration(c.writeDelay.Load()))); err != nil {
		return 0, err
	}
	n, err := c.direct.Write(data)
	c.writeDelay.Add(int64(time.Since(began) - allowance))
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.abort()
	}
	return n, err
}

// abort closes the connection, and has the kernel drop what it has not sent.
func (c *Conn) abort() {
	_ = c.SetLinger(0) // both fail only if it is closed already
	_ = c.Close()
}

// Close implements net.Conn.
func (c *Conn) Close() error {
	c.listener.mu.Lock()
	c.listener.remove(c)
	cancel := c.cancel
	c.listener.mu.Unlock()
	// The socket goes first, or a handler that the cancellation ends could still send an empty 200.
	err := c.TCPConn.Close()
	if cancel != nil {
		cancel()
	}
	return err
}
