package tools

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/query"
)

func TestAPlainCallGetsTheLibrarysReply(t *testing.T) {
	s, service := newServer(config.ToolsetWarehouse)
	cases := []struct {
		old, new string
		plain    bool
	}{
		{"", "", true},
		{`"q"`, `"refuse"`, true},
		{`"q"`, `"panic"`, true},
		{`:1,`, `:"<é>",`, true},
		{`:1,`, `:9007199254740993,`, true},
		{`:1,`, `:1.0,`, true},
		{`:1,`, `:-1.5e3,`, true},
		{`{"sql":"q"}`, `null`, true},
		{`{"sql":"q"}`, `[1]`, true},
		{`,"arguments":{"sql":"q"}`, ``, true},
		{`"name"`, `"_meta":{"progressToken":1},"name"`, true},
		{`"name"`, `"_meta":7,"name"`, false},
		{`"name"`, modernMeta + `,"name"`, false},
		{`"name"`, `"task":{},"name"`, false},
		{`"name"`, `"name":"warehouse_list_datasets","name"`, false},
		{`"name"`, `"Name"`, false},
		{`"method"`, `"method":"ping","method"`, false},
		{`"method"`, `"result":{},"method"`, false},
		{`"2.0"`, `"1.0"`, false},
		{`run_sql`, `other`, false},
	}
	for _, revision := range append([]string{"", "1999-01-01"}, mcp.ValidProtocolVersions...) {
		for _, caller := range []*auth.Caller{analyst, noSQL} {
			for _, c := range cases {
				body := strings.Replace(sqlCall(1, "q"), c.old, c.new, 1)
				header := http.Header{"Content-Type": {"application/json"}}
				header.Set(mcp.HeaderProtocolVersion, revision)
				ctx := context.WithValue(t.Context(), exchangeKey{}, &exchange{call: query.Call{Caller: caller}})
				want := c.plain && caller == analyst && revision != "1999-01-01" && !mcp.IsModernProtocol(revision)
				if _, plain := s.plainCall(ctx, header, readMessage([]byte(body))); plain != want {
					t.Errorf("%s in revision %q: plain is %v", body, revision, plain)
				}

				got := post(as(caller, s), body, mcp.HeaderProtocolVersion, revision)
				audited := service.audited
				service.audited = nil
				library := post(as(caller, s), body, mcp.HeaderProtocolVersion, revision, "Content-Type", "application/json; charset=utf-8")
				service.expectAudit(t, audited...)
				if got.Code != library.Code || got.Body.String() != library.Body.String() {
					t.Errorf("%s in revision %q:\ngot  %d %swant %d %s", body, revision, got.Code, got.Body, library.Code, library.Body)
				}
			}
		}
	}
}
