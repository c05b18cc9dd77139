package harness

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Args is a tool's arguments.
type Args map[string]any

// With returns a copy with the changes over it.
func (a Args) With(changes Args) Args {
	changed := maps.Clone(a)
	maps.Copy(changed, changes)
	return changed
}

// Client is a session of the official MCP SDK.
type Client struct{ *mcp.ClientSession }

// Connect opens a session over HTTP with a key or token.
func (g *Gateway) Connect(t testing.TB, key string) Client {
	t.Helper()
	return Dial(t, &mcp.StreamableClientTransport{Endpoint: g.URL + "/mcp", HTTPClient: &http.Client{Transport: Bearer(key)}})
}

// ConnectStdio starts the binary as a desktop client would.
func ConnectStdio(t testing.TB, env []string, flags ...string) Client {
	t.Helper()
	cmd := Command(t, append([]string{"WAREHOUSE_MCP_PII_SALT=" + Salt}, env...), flags...)
	var stderr Output
	cmd.Stderr = &stderr
	t.Cleanup(func() {
		if text := stderr.String(); t.Failed() || strings.Contains(text, "DATA RACE") {
			t.Errorf("standard error ends:\n%s", text[max(0, len(text)-3000):])
		}
	})
	return Dial(t, &mcp.CommandTransport{Command: cmd})
}

// Dial opens a session that lasts until the test ends.
func Dial(t testing.TB, over mcp.Transport) Client {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "integration", Version: "1"}, nil).Connect(t.Context(), over, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return Client{session}
}

// OverBothTransports runs a test over HTTP and over stdio. as connects as the
// key of that name, whose secret must be the name too.
func OverBothTransports(t *testing.T, config string, env []string, test func(t *testing.T, as func(key string) Client)) {
	t.Run("http", func(t *testing.T) {
		s := Serve(t, config, env...)
		test(t, func(key string) Client { return s.Connect(t, key) })
	})
	t.Run("stdio", func(t *testing.T) {
		test(t, func(key string) Client { return ConnectStdio(t, env, "--config", config, "--key", key) })
	})
}

// Try returns a tool's text, and whether it is a refusal.
func (c Client) Try(t testing.TB, tool string, arguments Args) (text string, refused bool) {
	t.Helper()
	result, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		t.Fatalf("%s %v: %v", tool, arguments, err)
	}
	text = result.Content[0].(*mcp.TextContent).Text
	if !result.IsError {
		var fromText, structured any
		err := errors.Join(json.Unmarshal([]byte(text), &fromText), json.Unmarshal(Must(json.Marshal(result.StructuredContent)), &structured))
		if err != nil || !reflect.DeepEqual(fromText, structured) {
			t.Fatalf("the text %s is not the structured content %v", text, result.StructuredContent)
		}
	}
	return text, result.IsError
}

// Call decodes the result of a call that must succeed.
func Call[T any](t testing.TB, c Client, tool string, arguments Args) (result T) {
	t.Helper()
	text, refused := c.Try(t, tool, arguments)
	if refused {
		t.Fatalf("%s %v: %s", tool, arguments, text)
	}
	if err := json.Unmarshal([]byte(text), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

// Table keeps its rows as JSON text, so that every digit is compared.
type Table struct {
	Columns        []string
	ColumnTypes    []string `json:"column_types"`
	Rows           json.RawMessage
	RowCount       int `json:"row_count"`
	RedactedValues int `json:"redacted_values"`
	Truncated      bool
	Notice, SQL    string
}

// RunSQL calls the SQL tool, which must answer.
func (c Client) RunSQL(t testing.TB, sql string) Table {
	t.Helper()
	return Call[Table](t, c, "warehouse_run_sql", Args{"sql": sql})
}

// QueryMetrics calls the metrics tool, which must answer.
func (c Client) QueryMetrics(t testing.TB, arguments Args) Table {
	t.Helper()
	return Call[Table](t, c, "warehouse_query_metrics", arguments)
}

// WantRows checks the JSON of the rows that a query gives.
func (c Client) WantRows(t testing.TB, sql, want string) {
	t.Helper()
	if got := string(c.RunSQL(t, sql).Rows); got != want {
		t.Errorf("%s\n got %s\nwant %s", sql, got, want)
	}
}

// WantRefusal returns the text of a refusal that must start with want.
func (c Client) WantRefusal(t testing.TB, tool string, arguments Args, want string) string {
	t.Helper()
	text, refused := c.Try(t, tool, arguments)
	if !refused || !strings.HasPrefix(text, want) {
		t.Errorf("%s %.300v\n got %.300s\nwant %s", tool, arguments, text, want)
	}
	return text
}

// WantSQLRefusal is WantRefusal for the SQL tool.
func (c Client) WantSQLRefusal(t testing.TB, sql, want string) string {
	t.Helper()
	return c.WantRefusal(t, "warehouse_run_sql", Args{"sql": sql}, want)
}

// Where is the metrics tool's filters argument, with one filter.
func Where(column, op string, value any) []Args {
	return []Args{{"column": column, "op": op, "value": value}}
}
