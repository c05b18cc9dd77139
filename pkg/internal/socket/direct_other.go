//go:build !linux || race

package socket

import "net"

// Direct returns conn. Only Linux has stable system calls, and the race detector must see the reads and writes that order events.
func Direct(conn net.Conn) net.Conn { return conn }
