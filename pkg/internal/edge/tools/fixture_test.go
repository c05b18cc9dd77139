package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/query"
	"warehouse-mcp/pkg/internal/query/semantic"
)

const (
	rows  = `[[0.10,"<\"Größe\"\\\n>"]]`
	table = `{"columns":["n","s"],"column_types":[],"rows":` + rows + `,"row_count":1,"truncated":false,"elapsed_ms":0}`
)

var (
	analyst = &auth.Caller{Name: "a", Role: &config.Role{RunSQL: true}, Limits: config.Limits{MaxConcurrent: 2}}
	noSQL   = &auth.Caller{Name: "b", Role: &config.Role{}}
)

// recorder is a Service that notes what it is asked. Its SQL is a command.
type recorder struct {
	// Service is nil. It stands for the methods that no test here calls.
	Service

	waiting, release chan struct{}

	mu      sync.Mutex
	audited []string
	asked   any
}

func (r *recorder) note(call query.Call, asked any, err error) (*query.Table, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.asked = asked
	if err != nil {
		r.audited = append(r.audited, call.Tool+" "+string(fault.From(err).Code))
		return nil, err
	}
	r.audited = append(r.audited, call.Tool+" ok")
	return &query.Table{Result: &result.Table{Columns: []string{"n", "s"}, Rows: []byte(rows), RowCount: 1}}, nil
}

func (r *recorder) ListDatasets(_ context.Context, call query.Call, search, cursor string) (*query.DatasetPage, error) {
	_, err := r.note(call, []string{"datasets", search, cursor}, nil)
	return &query.DatasetPage{}, err
}

func (*recorder) Zones(*config.Role) []query.Zone {
	return []query.Zone{{Connection: "main", Name: "UTC"}}
}

func (r *recorder) ListTables(_ context.Context, call query.Call, search, cursor string) (*query.TablePage, error) {
	_, err := r.note(call, []string{"tables", search, cursor}, nil)
	return &query.TablePage{}, err
}

func (r *recorder) DescribeDataset(_ context.Context, call query.Call, dataset string) (*query.DatasetDescription, error) {
	_, err := r.note(call, []string{"describe", dataset}, nil)
	return &query.DatasetDescription{}, err
}

func (r *recorder) QueryMetrics(_ context.Context, call query.Call, request semantic.Request) (*query.Table, error) {
	return r.note(call, request, nil)
}

func (r *recorder) RunSQL(ctx context.Context, call query.Call, sql, connection string) (*query.Table, error) {
	var err error
	switch sql {
	case "panic":
		panic("a secret")
	case "refuse":
		err = fault.New(fault.NotAllowed, "no")
	case "wait":
		r.waiting <- struct{}{}
		select {
		case <-ctx.Done():
		case <-r.release:
		}
		if ctx.Err() != nil {
			err = fault.New(fault.Timeout, "cancelled")
		}
	}
	return r.note(call, []string{"sql", sql, connection}, err)
}

func (r *recorder) Refuse(call query.Call, err error) error {
	_, err = r.note(call, nil, err)
	return err
}

// expectAudit checks the lines since it was last called, in any order.
func (r *recorder) expectAudit(t *testing.T, want ...string) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(slices.Sorted(slices.Values(r.audited)), slices.Sorted(slices.Values(want))) {
		t.Errorf("audited %q, want %q", r.audited, want)
	}
	r.audited = nil
}

func newServer(set config.Toolset) (*Server, *recorder) {
	service := &recorder{waiting: make(chan struct{}, 100), release: make(chan struct{})}
	cfg := &config.Config{Name: "acme", Description: "Orders and refunds.", Toolset: set}
	return New(cfg, service, "1.2.3", slog.New(slog.DiscardHandler)), service
}

func as(caller *auth.Caller, s *Server) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.ServeHTTP(w, r.WithContext(auth.WithRequest(r.Context(), auth.Request{Caller: caller})))
	})
}

func post(handler http.Handler, body string, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, "/mcp", strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, request)
	return reply
}

func pipe(t *testing.T, s *Server, caller *auth.Caller, input string) string {
	t.Helper()
	var out strings.Builder
	must(t, s.ServeStdio(t.Context(), caller, strings.NewReader(input), &out))
	return out.String()
}

func sqlCall(id int, sql string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"warehouse_run_sql","arguments":{"sql":%q}}}`, id, sql)
}

const cancelFirst = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func await[T any](t *testing.T, events <-chan T) T {
	t.Helper()
	select {
	case event := <-events:
		return event
	case <-time.After(30 * time.Second):
		t.Fatal("it never happened")
		panic("unreachable")
	}
}

func send(t *testing.T, w io.Writer, line string) {
	t.Helper()
	_, err := io.WriteString(w, line+"\n")
	must(t, err)
}

// expectTable checks that both contents of a reply are the service's very bytes.
func expectTable(t *testing.T, reply string) {
	t.Helper()
	var decoded struct {
		Result struct {
			Content           []struct{ Text string }
			StructuredContent json.RawMessage
		}
	}
	must(t, json.Unmarshal([]byte(reply), &decoded))
	if got := decoded.Result; len(got.Content) != 1 || got.Content[0].Text != table || string(got.StructuredContent) != table {
		t.Errorf("got %s", reply)
	}
}
