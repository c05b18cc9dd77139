package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/query"
)

// reference is mcp-go used in the ordinary way, with handlers that run the tools and return their results.
type reference struct {
	*Server
	service *recorder
}

func newReference() reference {
	s, service := newServer(config.ToolsetWarehouse)
	for _, t := range s.tools {
		s.library.AddTool(t.definition(), func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			reply, err := s.Call(ctx, query.Call{Caller: libraryRequestFrom(ctx).caller}, request.Params.Name, request.Params.RawArguments)
			if err != nil {
				return mcp.NewToolResultError(err.Error()), nil
			}
			content, err := reply.JSON()
			return mcp.NewToolResultStructured(json.RawMessage(content), string(content)), err
		})
	}
	return reference{s, service}
}

func withCaller(ctx context.Context, caller *auth.Caller) context.Context {
	return context.WithValue(ctx, libraryRequestKey{}, &libraryRequest{caller: caller})
}

func (r reference) handler(caller *auth.Caller) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.libraryHTTP.ServeHTTP(w, request.WithContext(withCaller(request.Context(), caller)))
	})
}

// expectSameAudit wants the lines that the reference's tools wrote, or else one refusal: mcp-go audits none.
func (r reference) expectSameAudit(t *testing.T, what string, service *recorder) {
	t.Helper()
	got, want := service.audited, r.service.audited
	service.audited, r.service.audited = nil, nil
	if len(got) != 1 || want != nil && !slices.Equal(got, want) || want == nil && strings.HasSuffix(got[0], " ok") {
		t.Errorf("%s: audited %q, and the reference %q", what, got, want)
	}
}

// htmlEscaped evens out the one difference that is meant: mcp-go writes < in a table as \u003c.
func htmlEscaped(reply string) string {
	var out bytes.Buffer
	json.HTMLEscape(&out, []byte(reply))
	return out.String()
}

// callEdits each change one part of a call. parsed says whether parseToolCall reads the outcome.
var callEdits = []struct {
	old, new string
	parsed   bool
}{
	{"", "", true},
	{`"q"`, `"refuse"`, true},
	{`"sql":"q"`, `"<":"q"`, true},
	{`:1,`, `:"<é>",`, true},
	{`:1,`, `:9007199254740993,`, true},
	{`:1,`, `:123456789012345678901234567890,`, true},
	{`:1,`, `:-0,`, true},
	{`:1,`, `:-9223372036854775808,`, true},
	{`:1,`, `:1.0,`, true},
	{`:1,`, `:0.5,`, true},
	{`:1,`, `:-1.5e3,`, true},
	{`{"sql":"q"}`, `null`, true},
	{`{"sql":"q"}`, `[1]`, true},
	{`,"arguments":{"sql":"q"}`, ``, true},
	{`"params":{`, "\t\"params\" :\r { ", true},
	{`"name"`, `"n\u0061me"`, true},
	{`run_sql`, `other`, true},
	{`"warehouse_run_sql"`, `null`, false},
	{`"warehouse_run_sql"`, `7`, false},
	{`"name"`, `"task":{},"name"`, false},
	{`"name"`, `"task":7,"name"`, false},
	{`"name"`, `"requestState":"x","name"`, false},
	{`"name"`, `"extra":1,"name"`, false},
	{`"name"`, `"name":"warehouse_list_datasets","name"`, false},
	{`"name"`, `"n\u0061me":"warehouse_list_datasets","name"`, false},
	{`"name"`, `"Name"`, false},
	{`"params"`, `"paramſ"`, false},
	{`"params"`, `"params":[],"x"`, false},
	{`"method"`, `"method":"ping","method"`, false},
	{`"method"`, `"extra":1,"method"`, false},
	{`"method"`, `"result":{},"method"`, false},
	{`"2.0"`, `"1.0"`, false},
	{`"2.0"`, `2`, false},
}

// callMetas go before a call's name. parsed is as in callEdits.
var callMetas = map[string]bool{
	``:                             true,
	`"_meta":null,`:                true,
	`"_meta":{"progressToken":1},`: true,
	`"_meta":7,`:                   false,
	`"_meta":{},"_meta":{},`:       false,
	modernMeta + ",":               true,
	strings.Replace(modernMeta, "2026-07-28", "2025-06-18", 1) + ",":            true,
	strings.Replace(modernMeta, "2026-07-28", "2999-01-01", 1) + ",":            false,
	strings.Replace(modernMeta, `Capabilities":{}`, `X":{}`, 1) + ",":           false,
	strings.Replace(modernMeta, `Capabilities":{}`, `Capabilities":7`, 1) + ",": false,
}

func withMeta(body, meta string) string {
	return strings.Replace(body, `"params":{`, `"params":{`+meta, 1)
}

func callHeaders(revision string, more ...string) []string {
	return append([]string{mcp.HeaderProtocolVersion, revision, mcp.HeaderMethod, "tools/call", mcp.HeaderName, "warehouse_run_sql"}, more...)
}

func TestACallGetsTheLibrarysReply(t *testing.T) {
	s, service := newServer(config.ToolsetWarehouse)
	library := newReference()
	overHTTP := func(caller *auth.Caller, body string, headers []string) {
		what := fmt.Sprintf("%s by %s with %q", body, caller.Name, headers)
		got, want := post(as(caller, s), body, headers...), post(library.handler(caller), body, headers...)
		if got.Code != want.Code || htmlEscaped(got.Body.String()) != htmlEscaped(want.Body.String()) ||
			got.Body.Len() > 0 && got.Header().Get("Content-Type") != want.Header().Get("Content-Type") {
			t.Errorf("%s:\ngot  %d %swant %d %s", what, got.Code, got.Body, want.Code, want.Body)
		}
		library.expectSameAudit(t, what, service)
	}
	overStdio := func(caller *auth.Caller, body string) {
		session := &stdioSession{server: s, caller: caller}
		got := string(session.answer(t.Context(), readMessage([]byte(body))).whole())
		want := string(encodeLine(library.library.HandleMessage(withCaller(t.Context(), caller), []byte(body))))
		if htmlEscaped(got) != want {
			t.Errorf("%s by %s over stdio:\ngot  %swant %s", body, caller.Name, got, want)
		}
		library.expectSameAudit(t, body, service)
	}
	revisions := append([]string{"", "1999-01-01", "2999-01-01"}, mcp.ValidProtocolVersions...)
	compare := func(body string, parsed bool) {
		if got := readMessage([]byte(body)).toolCall != nil; got != parsed {
			t.Errorf("%s: parsed is %v", body, got)
		}
		for _, caller := range []*auth.Caller{analyst, noSQL} {
			overStdio(caller, body)
			for _, revision := range revisions {
				overHTTP(caller, body, callHeaders(revision))
			}
		}
	}

	for meta, parsed := range callMetas {
		compare(withMeta(sqlCall(1, "q"), meta), parsed)
	}
	for _, meta := range []string{"", modernMeta + ","} {
		body := withMeta(sqlCall(1, "q"), meta)
		for _, edit := range callEdits {
			compare(strings.Replace(body, edit.old, edit.new, 1), edit.parsed)
		}
		for _, header := range [][]string{
			{"Content-Type", "application/json; charset=utf-8"},
			{"Content-Type", "Application/JSON"},
			{"Content-Type", "application/json; charset"},
			{"Content-Type", "text/plain"},
			{"Content-Type", ""},
			{mcp.HeaderLastEventID, "1"},
			{mcp.HeaderMethod, ""},
			{mcp.HeaderMethod, "ping"},
			{mcp.HeaderName, ""},
			{mcp.HeaderName, "warehouse_list_datasets"},
			{mcp.HeaderName, "=?base64?d2FyZWhvdXNlX3J1bl9zcWw=?="},
		} {
			for _, revision := range revisions {
				overHTTP(analyst, body, callHeaders(revision, header...))
			}
		}
	}
}

func TestAPanicGetsTheSameReplyWhoeverAcceptedTheCall(t *testing.T) {
	s, service := newServer(config.ToolsetWarehouse)
	parsed := post(as(analyst, s), sqlCall(1, "panic"))
	unusual := post(as(analyst, s), withMeta(sqlCall(1, "panic"), `"task":{},`))
	if parsed.Code != http.StatusInternalServerError || unusual.Code != parsed.Code || unusual.Body.String() != parsed.Body.String() {
		t.Errorf("got %d %s and %d %s", parsed.Code, parsed.Body, unusual.Code, unusual.Body)
	}
	service.expectAudit(t, "warehouse_run_sql internal", "warehouse_run_sql internal")
}

// forbidLibraryCalls fails the test if a valid call takes the slow way, through mcp-go.
func forbidLibraryCalls(t *testing.T, s *Server) {
	for _, tool := range s.tools {
		s.library.AddTool(tool.definition(), func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			t.Errorf("a call of %s went through the library", request.Params.Name)
			return acceptCall(ctx, request)
		})
	}
}

// The Go SDK itself runs in TestOfficialClientOnEveryRevision.
func TestOrdinaryClientsSkipTheLibrary(t *testing.T) {
	const (
		start  = `{"method":"tools/call","params":{"name":"warehouse_run_sql","arguments":{"sql":"q"}`
		end    = `},"jsonrpc":"2.0","id":0}`
		spaced = `{"method": "tools/call", "params": {"name": "warehouse_run_sql", "arguments": {"sql": "q"}}, "jsonrpc": "2.0", "id": 1}`
		meta   = `,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
			`"io.modelcontextprotocol/clientInfo":{"name":"t","version":"1"},` +
			`"io.modelcontextprotocol/clientCapabilities":{"elicitation":{"form":{}},"roots":{"listChanged":true}}}`
	)
	for name, c := range map[string]struct {
		body    string
		headers []string
	}{
		"TypeScript":               {start + end, []string{mcp.HeaderProtocolVersion, "2025-11-25"}},
		"TypeScript with progress": {start + `,"_meta":{"progressToken":2}` + end, []string{mcp.HeaderProtocolVersion, "2025-11-25"}},
		"TypeScript on 2026-07-28": {start + meta + end, callHeaders("2026-07-28")},
		"Python's json.dumps":      {spaced, []string{mcp.HeaderProtocolVersion, "2025-06-18"}},
		"curl":                     {spaced + "\n", []string{"Content-Type", "application/json; charset=utf-8"}},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := newServer(config.ToolsetWarehouse)
			forbidLibraryCalls(t, s)
			expectTable(t, post(as(analyst, s), c.body, c.headers...).Body.String())
			expectTable(t, pipe(t, s, analyst, c.body))
		})
	}
}
