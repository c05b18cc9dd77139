package testenv

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// CollectorServer is a running integration/collector: the OpenTelemetry Collector's OTLP receiver.
type CollectorServer struct {
	// HTTP and GRPC are its URLs.
	HTTP, GRPC string
	home       home
}

// Collector starts a receiver for one test.
func Collector(tb testing.TB) *CollectorServer {
	tb.Helper()
	program := builtApart(tb, "integration/collector", "WAREHOUSE_MCP_TEST_COLLECTOR")
	httpPort, httpErr := freePort()
	grpcPort, grpcErr := freePort()
	if err := errors.Join(httpErr, grpcErr); err != nil {
		tb.Fatal(err)
	}
	s := &CollectorServer{HTTP: fmt.Sprint("http://127.0.0.1:", httpPort), GRPC: fmt.Sprint("http://127.0.0.1:", grpcPort)}
	s.home.dir = tb.TempDir()
	// It opens the port for HTTP last.
	ready := func() error {
		conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", httpPort))
		if err != nil {
			return err
		}
		return conn.Close()
	}
	running, err := s.home.serve(ready, program, "-http", strconv.Itoa(httpPort), "-grpc", strconv.Itoa(grpcPort))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { running.stop(syscall.SIGKILL) })
	return s
}

// Received gives each batch of spans so far, as a line of OTLP's JSON.
func (s *CollectorServer) Received(tb testing.TB) string {
	tb.Helper()
	lines, err := os.ReadFile(filepath.Join(s.home.dir, "log"))
	if err != nil {
		tb.Fatal(err)
	}
	return string(lines)
}

// HungCollector gives the URL of a port that takes connections and never answers.
func HungCollector(tb testing.TB) string {
	return "http://" + listen(tb).Addr().String()
}

// BrokenCollector gives the URL of a port that closes each connection at once.
func BrokenCollector(tb testing.TB) string {
	listener := listen(tb)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return "http://" + listener.Addr().String()
}

func listen(tb testing.TB) net.Listener {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { listener.Close() })
	return listener
}
