//go:build linux && !race

package socket

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"
)

// Direct returns a connection that behaves as conn does, which must be a stream from package net.
func Direct(conn net.Conn) net.Conn {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return conn
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return conn
	}
	return &direct{conn, newTransfer("read", syscall.SYS_READ, raw.Read), newTransfer("write", syscall.SYS_WRITE, raw.Write)}
}

type direct struct {
	net.Conn
	reads, writes *transfer
}

func (d *direct) Read(buffer []byte) (int, error) {
	if len(buffer) == 0 {
		return d.Conn.Read(buffer)
	}
	d.reads.mu.Lock()
	defer d.reads.mu.Unlock()
	n, err := d.reads.run(d, buffer)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (d *direct) Write(data []byte) (written int, err error) {
	d.writes.mu.Lock()
	defer d.writes.mu.Unlock()
	for n := 0; written < len(data) && err == nil; written += n {
		n, err = d.writes.run(d, data[written:])
	}
	return written, err
}

// transfer is one direction of a connection. It holds a system call's argument and result, so that none allocates a closure.
type transfer struct {
	name string
	// untilDone calls the system call each time that the socket may be ready, until it has not said EAGAIN.
	untilDone func() error

	mu     sync.Mutex
	buffer []byte
	count  uintptr
	errno  syscall.Errno
}

func newTransfer(name string, trap uintptr, whenReady func(func(fd uintptr) bool) error) *transfer {
	t := &transfer{name: name}
	try := func(fd uintptr) (done bool) {
		for t.errno = syscall.EINTR; t.errno == syscall.EINTR; {
			t.count, _, t.errno = syscall.RawSyscall(trap, fd, uintptr(unsafe.Pointer(&t.buffer[0])), uintptr(len(t.buffer)))
		}
		return t.errno != syscall.EAGAIN
	}
	t.untilDone = func() error { return whenReady(try) }
	return t
}

// run moves at least a byte, unless the stream has ended. Its errors are those of package net. It needs t.mu.
func (t *transfer) run(conn net.Conn, buffer []byte) (int, error) {
	t.buffer = buffer
	err := t.untilDone()
	t.buffer = nil
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		failed.Op = t.name
	}
	if err != nil {
		return 0, err
	}
	if t.errno != 0 {
		local := conn.LocalAddr()
		return 0, &net.OpError{Op: t.name, Net: local.Network(), Source: local, Addr: conn.RemoteAddr(), Err: os.NewSyscallError(t.name, t.errno)}
	}
	return int(t.count), nil
}
