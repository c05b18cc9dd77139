package harness

import (
	"bytes"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Output collects what a process writes while a test reads it.
type Output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(data)
}

// Stall takes nothing more from the process until resume, so that its pipe fills.
func (o *Output) Stall() (resume func()) {
	o.mu.Lock()
	return o.mu.Unlock
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

// Gateway is the binary, serving HTTP on loopback.
type Gateway struct {
	Cmd       *exec.Cmd
	Output    Output
	Exited    chan struct{}
	URL       string
	AuditFile string
	killed    bool
}

var servingLine = regexp.MustCompile(`msg="serving MCP" url=(\S+)/mcp`)

// Serve starts the gateway on a free port, with the test salt and an audit file.
func Serve(t testing.TB, config string, env ...string) *Gateway {
	t.Helper()
	return ServeBinary(t, Binary(t), config, env...)
}

// ServeBinary is Serve for another build.
func ServeBinary(t testing.TB, path, config string, env ...string) *Gateway {
	t.Helper()
	auditFile := filepath.Join(t.TempDir(), "audit.jsonl")
	env = append([]string{"WAREHOUSE_MCP_PII_SALT=" + Salt, "WAREHOUSE_MCP_AUDIT_LOG=" + auditFile}, env...)
	s := Start(t, ProgramCommand(t, path, env, "--config", config, "--transport", "http", "--port", "0"))
	s.AuditFile = auditFile
	return s
}

// Address is the gateway's host and port.
func (g *Gateway) Address() string { return strings.TrimPrefix(g.URL, "http://") }

// Start runs a command that serves HTTP, until the test ends, and waits for it to listen.
func Start(t testing.TB, cmd *exec.Cmd) *Gateway {
	t.Helper()
	s := &Gateway{Cmd: cmd, Exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &s.Output, &s.Output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // stop reads the status
		close(s.Exited)
	}()
	t.Cleanup(func() { s.Stop(t) })
	s.URL = s.Await(t, servingLine)[1]
	return s
}

// Await waits for the server to write something.
func (g *Gateway) Await(t testing.TB, pattern *regexp.Regexp) (match []string) {
	t.Helper()
	Eventually(t, "the server to print "+pattern.String(), func() bool {
		select {
		case <-g.Exited:
			t.Fatalf("the server ended:\n%s", &g.Output)
		default:
		}
		match = pattern.FindStringSubmatch(g.Output.String())
		return match != nil
	})
	return match
}

// Stop ends the server, which must exit cleanly.
func (g *Gateway) Stop(t testing.TB) {
	t.Helper()
	_ = g.Cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	<-g.Exited
	if !g.killed && !g.Cmd.ProcessState.Success() {
		t.Errorf("the server ended with %v:\n%s", g.Cmd.ProcessState, &g.Output)
	}
}

// Kill ends the server as kill -9 does.
func (g *Gateway) Kill(t testing.TB) {
	t.Helper()
	g.killed = true
	NoError(t, g.Cmd.Process.Kill())
	<-g.Exited
}

// UnusedPort returns a port of loopback that was free a moment ago.
func UnusedPort() string {
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

const (
	ReloadedLine = "reloaded the configuration"
	InvalidLine  = "the configuration is invalid"
)

// Reload sends SIGHUP, and waits for one more such line in the log.
func (g *Gateway) Reload(t testing.TB, line string) {
	t.Helper()
	before := strings.Count(g.Output.String(), line)
	NoError(t, g.Cmd.Process.Signal(syscall.SIGHUP))
	g.Await(t, regexp.MustCompile(fmt.Sprintf("(?s)(%s.*){%d}", line, before+1)))
}
