package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

// RunSQLMessage is the JSON-RPC request that calls the SQL tool.
func RunSQLMessage(sql string) string {
	return string(ToolMessage(1, "warehouse_run_sql", Args{"sql": sql}))
}

// ToolMessage is the JSON-RPC request that calls a tool.
func ToolMessage(id int, tool string, arguments Args) []byte {
	return Must(json.Marshal(Args{"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": Args{"name": tool, "arguments": arguments}}))
}

// Post returns a tool's text, or else what went wrong. Any goroutine may call
// it. Every caller uses the same request id, as real ones do.
func (g *Gateway) Post(ctx context.Context, key, tool string, arguments Args) string {
	body, err := g.exchange(ctx, http.MethodPost, "/mcp", key, ToolMessage(1, tool, arguments))
	var reply struct {
		Result struct{ Content []struct{ Text string } }
	}
	if err != nil || json.Unmarshal(body, &reply) != nil || len(reply.Result.Content) != 1 {
		return fmt.Sprintf("no reply: %v %s", err, body)
	}
	return reply.Result.Content[0].Text
}

// PostSQL is Post for the SQL tool.
func (g *Gateway) PostSQL(ctx context.Context, key, sql string) string {
	return g.Post(ctx, key, "warehouse_run_sql", Args{"sql": sql})
}

// BeginSQL is PostSQL in the background.
func (g *Gateway) BeginSQL(ctx context.Context, key, sql string) <-chan string {
	reply := make(chan string, 1)
	go func() { reply <- g.PostSQL(ctx, key, sql) }()
	return reply
}

func (g *Gateway) exchange(ctx context.Context, method, path, key string, body []byte) ([]byte, error) {
	request := Must(http.NewRequestWithContext(ctx, method, g.URL+path, bytes.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	response, err := Bearer(key).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// Gauges reads the metrics as the key "steady", and sums each over its labels.
func (g *Gateway) Gauges(tb testing.TB) map[string]int {
	text, err := g.exchange(tb.Context(), http.MethodGet, "/metrics", "steady", nil)
	sums := map[string]int{}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) == 2 {
			name, _, _ := strings.Cut(fields[0], "{")
			value, _ := strconv.ParseFloat(fields[1], 64)
			sums[name] += int(value)
		}
	}
	if err != nil || sums["go_goroutines"] == 0 {
		tb.Fatalf("no metrics: %v %s", err, text)
	}
	return sums
}

// Request sends plain HTTP, and returns the status and body.
func (g *Gateway) Request(t testing.TB, method, path, key, body string) (int, string) {
	t.Helper()
	request := Must(http.NewRequestWithContext(t.Context(), method, g.URL+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	if key != "" {
		request.Header.Set("X-Api-Key", key)
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(Must(io.ReadAll(response.Body)))
}

// transport is not http.DefaultTransport, whose idle connections every httptest.Server closes when it ends.
var transport = http.DefaultTransport.(*http.Transport).Clone()

// CloseIdleConnections lets a test count what a gateway holds without them.
func CloseIdleConnections() { transport.CloseIdleConnections() }

// Bearer sends requests with a key or token.
type Bearer string

func (key Bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(key))
	return transport.RoundTrip(request)
}
