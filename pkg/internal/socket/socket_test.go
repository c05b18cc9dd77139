package socket

import (
	"errors"
	"net"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/net/nettest"
)

func connect(network, address string) (client, server net.Conn, err error) {
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	if client, err = net.Dial(network, listener.Addr().String()); err == nil {
		server, err = listener.Accept()
	}
	return client, server, err
}

func TestDirectKeepsTheContractOfAConnection(t *testing.T) {
	for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": filepath.Join(t.TempDir(), "s")} {
		t.Run(network, func(t *testing.T) {
			nettest.TestConn(t, func() (_, _ net.Conn, stop func(), err error) {
				client, server, err := connect(network, address)
				return Direct(client), Direct(server), func() { _, _ = client.Close(), server.Close() }, err
			})
		})
	}
}

func TestDirectFailsAsPackageNetDoes(t *testing.T) {
	client, server, err := connect("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(server.(*net.TCPConn).SetLinger(0), server.Close()); err != nil {
		t.Fatal(err)
	}
	conn := Direct(client)
	expect := func(op string, use func([]byte) (int, error), want error) {
		t.Helper()
		n, err := use(make([]byte, 1))
		if failed, ok := errors.AsType[*net.OpError](err); n != 0 || !ok || failed.Op != op || !errors.Is(err, want) {
			t.Errorf("%s gives %d and %v, want %v", op, n, err, want)
		}
	}
	expect("read", conn.Read, syscall.ECONNRESET)
	expect("write", conn.Write, syscall.EPIPE)
	conn.Close()
	expect("read", conn.Read, net.ErrClosed)
	expect("write", conn.Write, net.ErrClosed)
}
