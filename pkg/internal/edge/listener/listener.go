// Package listener owns the client connections of an HTTP server: how many there are, the memory that
// they hold before a key answers for it, and how long a client may take to read.
//
// A new connection is never turned away, since it may bring a valid key. An old one that has no
// call under way is closed in its place.
package listener

import (
	"container/list"
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"warehouse-mcp/pkg/internal/socket"
)

const (
	// freeBytes is the memory that a connection may hold without counting against Limits.Bytes. Ordinary headers stay below it.
	freeBytes = 12 << 10
	// grace is the time that a new connection has to send its request, however many others wait to be accepted.
	grace = 250 * time.Millisecond
)

// Limits bounds the connections of one port.
type Limits struct {
	Connections int
	// Bytes bounds the memory of what has been read, or is being written, for requests that are not protected.
	Bytes int64
	// WriteTimeout is how long a reply may wait for its reader, besides a second for each megabyte.
	WriteTimeout time.Duration
}

// Serve is server.Serve within limits. It sets the server's ConnContext and ConnState.
func Serve(server *http.Server, port *net.TCPListener, limits Limits) error {
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context { return c.(*Conn).newContext(ctx) }
	server.ConnState = func(c net.Conn, state http.ConnState) { c.(*Conn).setState(state) }
	return server.Serve(&listener{TCPListener: port, limits: limits})
}

type listener struct {
	*net.TCPListener
	limits Limits

	mu sync.Mutex
	// Each open connection is protected, or is in one of keyless and known, the longest unused first.
	// It is known if its last request had a valid key.
	protected      int
	keyless, known list.List
	// heavy holds those of the two lists that are past freeBytes, and heavyBytes is their sum.
	heavy      list.List
	heavyBytes int64
}

// Accept returns once the new connection has a place.
func (l *listener) Accept() (net.Conn, error) {
	tcp, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	limitUnsent(tcp)
	c := &Conn{TCPConn: tcp, direct: socket.Direct(tcp), listener: l}
	for {
		evicted, wait := l.add(c)
		if evicted != nil {
			evicted.abort()
		}
		if wait <= 0 {
			return c, nil
		}
		time.Sleep(min(wait, grace/25))
	}
}

// add returns a connection to close in exchange, or else how long to wait for one.
func (l *listener) add(c *Conn) (evicted *Conn, wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.protected+l.keyless.Len()+l.known.Len() >= l.limits.Connections {
		// Taking from the longer list keeps either kind from crowding out the other.
		longer := &l.keyless
		if l.known.Len() > l.keyless.Len() {
			longer = &l.known
		}
		oldest := longer.Front().Value.(*Conn)
		if wait := grace - time.Since(oldest.accepted); wait > 0 {
			return nil, wait
		}
		evicted = oldest
		l.remove(evicted)
	}
	c.accepted = time.Now()
	l.enlist(c, &l.keyless)
	return evicted, 0
}

// The methods below need l.mu.

// enlist puts c at the end of a list, from which it can be evicted.
func (l *listener) enlist(c *Conn, to *list.List) {
	if c.list == to {
		to.MoveToBack(c.place)
	} else {
		l.delist(c)
		c.list, c.place = to, to.PushBack(c)
	}
}

func (l *listener) delist(c *Conn) {
	if c.list != nil {
		c.list.Remove(c.place)
		c.list, c.place = nil, nil
	}
}

// remove forgets a connection that is about to be closed.
func (l *listener) remove(c *Conn) {
	if c.protected {
		l.protected--
	}
	c.closed, c.protected = true, false
	l.delist(c)
	l.weigh(c, 0)
}

// weigh sets the memory that c holds, and keeps the list of heavy connections up to date.
func (l *listener) weigh(c *Conn, bytes int64) {
	if c.heavyPlace != nil {
		l.heavyBytes -= c.bytes
	}
	c.bytes = bytes
	switch isHeavy := c.list != nil && bytes > freeBytes; {
	case isHeavy && c.heavyPlace == nil:
		c.heavyPlace = l.heavy.PushBack(c)
	case !isHeavy && c.heavyPlace != nil:
		l.heavy.Remove(c.heavyPlace)
		c.heavyPlace = nil
	}
	if c.heavyPlace != nil {
		l.heavyBytes += bytes
	}
}

// makeRoom evicts the connections that have been heavy longest, other than the one that needs the room.
func (l *listener) makeRoom(needy *Conn) (evicted []*Conn) {
	for place := l.heavy.Front(); place != nil && l.heavyBytes > l.limits.Bytes; {
		c := place.Value.(*Conn)
		if place = place.Next(); c != needy {
			l.remove(c)
			evicted = append(evicted, c)
		}
	}
	return evicted
}
