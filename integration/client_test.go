package integration

import (
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// args is a tool's arguments.
type args map[string]any

// client is the official SDK's.
type client struct{ *mcp.ClientSession }

type bearer string

func (key bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(key))
	return http.DefaultTransport.RoundTrip(request)
}

func (s *server) connect(t testing.TB, key string) client {
	t.Helper()
	return dial(t, &mcp.StreamableClientTransport{Endpoint: s.base + "/mcp", HTTPClient: &http.Client{Transport: bearer(key)}})
}

// stdio starts the binary as a desktop client would.
func stdio(t testing.TB, env []string, flags ...string) client {
	t.Helper()
	cmd := command(t, "warehouse-mcp", append([]string{"WAREHOUSE_MCP_PII_SALT=" + salt}, env...), flags...)
	var stderr output
	cmd.Stderr = &stderr
	t.Cleanup(func() {
		if text := stderr.String(); t.Failed() || strings.Contains(text, "DATA RACE") {
			t.Errorf("standard error ends:\n%s", text[max(0, len(text)-3000):])
		}
	})
	return dial(t, &mcp.CommandTransport{Command: cmd})
}

func dial(t testing.TB, transport mcp.Transport) client {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "integration", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return client{session}
}

// overBothTransports runs a test over HTTP and over stdio. as connects as the
// key of that name, whose secret must be the name too.
func overBothTransports(t *testing.T, config string, env []string, test func(t *testing.T, as func(key string) client)) {
	t.Run("http", func(t *testing.T) {
		s := serve(t, config, env...)
		test(t, func(key string) client { return s.connect(t, key) })
	})
	t.Run("stdio", func(t *testing.T) {
		test(t, func(key string) client { return stdio(t, env, "--config", config, "--key", key) })
	})
}

// keyEntry is the YAML of a key whose secret is its name.
func keyEntry(name, role, rest string) string {
	return "\n  - {name: " + name + ", sha256: '" + digest(name) + "', role: " + role + ", " + rest + "}"
}

// try returns a tool's text, and whether it is a refusal.
func (c client) try(t testing.TB, tool string, arguments args) (text string, refused bool) {
	t.Helper()
	result, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		t.Fatalf("%s %v: %v", tool, arguments, err)
	}
	text = result.Content[0].(*mcp.TextContent).Text
	if !result.IsError {
		var fromText, structured any
		err := errors.Join(json.Unmarshal([]byte(text), &fromText), json.Unmarshal(must(json.Marshal(result.StructuredContent)), &structured))
		if err != nil || !reflect.DeepEqual(fromText, structured) {
			t.Fatalf("the text %s is not the structured content %v", text, result.StructuredContent)
		}
	}
	return text, result.IsError
}

// call decodes the result of a call that must succeed.
func call[T any](t testing.TB, c client, tool string, arguments args) (result T) {
	t.Helper()
	text, refused := c.try(t, tool, arguments)
	if refused {
		t.Fatalf("%s %v: %s", tool, arguments, text)
	}
	if err := json.Unmarshal([]byte(text), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

// table keeps its rows as JSON text, so that every digit is compared.
type table struct {
	Columns        []string
	ColumnTypes    []string `json:"column_types"`
	Rows           json.RawMessage
	RowCount       int `json:"row_count"`
	RedactedValues int `json:"redacted_values"`
	Truncated      bool
	Notice, SQL    string
}

func (c client) sql(t testing.TB, sql string) table {
	t.Helper()
	return call[table](t, c, "warehouse_run_sql", args{"sql": sql})
}

func (c client) metrics(t testing.TB, arguments args) table {
	t.Helper()
	return call[table](t, c, "warehouse_query_metrics", arguments)
}

func (c client) wantRows(t testing.TB, sql, want string) {
	t.Helper()
	if got := string(c.sql(t, sql).Rows); got != want {
		t.Errorf("%s\n got %s\nwant %s", sql, got, want)
	}
}

// wantRefusal returns the text of a refusal that must start with want.
func (c client) wantRefusal(t testing.TB, tool string, arguments args, want string) string {
	t.Helper()
	text, refused := c.try(t, tool, arguments)
	if !refused || !strings.HasPrefix(text, want) {
		t.Errorf("%s %.300v\n got %.300s\nwant %s", tool, arguments, text, want)
	}
	return text
}

func (c client) wantSQLRefusal(t testing.TB, sql, want string) string {
	t.Helper()
	return c.wantRefusal(t, "warehouse_run_sql", args{"sql": sql}, want)
}
