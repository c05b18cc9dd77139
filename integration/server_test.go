package integration

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// output collects what a process writes while a test reads it.
type output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

// server is the binary, serving HTTP on loopback.
type server struct {
	cmd       *exec.Cmd
	output    output
	exited    chan struct{}
	base      string
	auditFile string
}

var servingLine = regexp.MustCompile(`msg="serving MCP" url=(\S+)/mcp`)

func serve(t testing.TB, config string, env ...string) *server {
	t.Helper()
	auditFile := filepath.Join(t.TempDir(), "audit.jsonl")
	env = append([]string{"WAREHOUSE_MCP_PII_SALT=" + salt, "WAREHOUSE_MCP_AUDIT_LOG=" + auditFile}, env...)
	s := start(t, command(t, "warehouse-mcp", env, "--config", config, "--transport", "http", "--port", "0"))
	s.auditFile = auditFile
	return s
}

func start(t testing.TB, cmd *exec.Cmd) *server {
	t.Helper()
	s := &server{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &s.output, &s.output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // stop reads the status
		close(s.exited)
	}()
	t.Cleanup(func() { s.stop(t) })
	s.base = s.await(t, servingLine)[1]
	return s
}

// await waits for the server to write something.
func (s *server) await(t testing.TB, pattern *regexp.Regexp) (match []string) {
	t.Helper()
	eventually(t, "the server to print "+pattern.String(), func() bool {
		select {
		case <-s.exited:
			t.Fatalf("the server ended:\n%s", &s.output)
		default:
		}
		match = pattern.FindStringSubmatch(s.output.String())
		return match != nil
	})
	return match
}

// stop ends the server, which must exit cleanly.
func (s *server) stop(t testing.TB) {
	t.Helper()
	_ = s.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	<-s.exited
	if !s.cmd.ProcessState.Success() {
		t.Errorf("the server ended with %v:\n%s", s.cmd.ProcessState, &s.output)
	}
}

// eventually polls. Its limit only keeps a broken test from hanging.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// request sends plain HTTP, and returns the status and body.
func (s *server) request(t testing.TB, method, path, key, body string) (int, string) {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), method, s.base+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	if key != "" {
		request.Header.Set("X-Api-Key", key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

type auditLine struct {
	Event, Key, Role, Tool, Decision, Code, SQL string
	Datasets                                    []string
	Rows                                        int
	Truncated                                   bool
}

// calls reads the audit lines of tool calls.
func (s *server) calls(t testing.TB) (lines []auditLine) {
	t.Helper()
	for text := range strings.Lines(string(must(os.ReadFile(s.auditFile)))) {
		var line auditLine
		if err := json.Unmarshal([]byte(text), &line); err != nil {
			t.Fatalf("audit line %q: %v", text, err)
		}
		if line.Event == "tool_call" {
			lines = append(lines, line)
		}
	}
	return lines
}
