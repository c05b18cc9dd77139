package httpapi

import (
	"context"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/goccy/go-yaml"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/edge/oauth"
	"warehouse-mcp/pkg/internal/edge/tools"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/limits/ratelimit"
	"warehouse-mcp/pkg/internal/observe/audit"
	"warehouse-mcp/pkg/internal/observe/telemetry"
	"warehouse-mcp/pkg/internal/query"
)

// The secret of each key is "secret-" and its name.
const (
	analystKey = "secret-analyst"
	partnerKey = "secret-partner"
	expiredKey = "secret-expired"

	partnerRate = 3
)

// echo answers SQL with who asked, or waits for the caller to leave.
type echo struct {
	tools.Service
	waiting, cancelled chan struct{}
}

func (echo) Zones(*config.Role) []query.Zone { return nil }

func (e echo) RunSQL(ctx context.Context, call query.Call, sql, _ string) (*query.Table, error) {
	if sql == "wait" {
		close(e.waiting)
		<-ctx.Done()
		close(e.cancelled)
	}
	rows := `[["` + call.Caller.Name + " " + call.ClientIP + " " + call.RequestID + `"]]`
	return &query.Table{Result: &result.Table{Rows: []byte(rows)}}, nil
}

func (echo) Refuse(_ query.Call, err error) error { return err }

type fixture struct {
	Edge
	router         http.Handler
	service        echo
	tokens         *oauth.Verifier
	audited, noted strings.Builder
	draining       bool
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFixture(t *testing.T, server config.Server) *fixture {
	t.Helper()
	f := &fixture{service: echo{waiting: make(chan struct{}), cancelled: make(chan struct{})}}
	log, err := audit.Open("", &f.audited, audit.Process{})
	must(t, err)
	t.Cleanup(func() { log.Close() })
	f.Edge = Edge{
		Audit: log, Metrics: telemetry.New(),
		Logger: slog.New(slog.NewTextHandler(&f.noted, nil)), Draining: func() bool { return f.draining },
	}
	f.configure(t, server)
	return f
}

func (f *fixture) configure(t *testing.T, server config.Server) {
	t.Helper()
	cfg := &config.Config{
		Roles: []config.Role{{Name: "staff", RunSQL: true, Monitoring: true}, {Name: "outside", RunSQL: true}},
		Keys: []config.Key{
			{Name: "analyst", Role: "staff", SHA256: []string{auth.Hash(analystKey)}, Limits: config.Limits{RequestsPerMinute: 600}},
			{Name: "partner", Role: "outside", SHA256: []string{auth.Hash(partnerKey)}, Limits: config.Limits{RequestsPerMinute: partnerRate}},
			{Name: "expired", Role: "staff", SHA256: []string{auth.Hash(expiredKey)}, Expires: time.Unix(0, 0)},
		},
	}
	keyring, err := auth.NewKeyring(cfg)
	must(t, err)
	f.router, err = f.Router(Site{Server: server, Keyring: keyring, Tokens: f.tokens, MCP: tools.New(cfg, f.service, "1", f.Logger)})
	must(t, err)
}

func sqlCall(sql string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"warehouse_run_sql","arguments":{"sql":"` + sql + `"}}}`
}

// newRequest comes from 192.0.2.1. Route is a method and a path or URL.
func newRequest(route, body string, headers ...string) *http.Request {
	method, target, _ := strings.Cut(route, " ")
	request := httptest.NewRequest(method, target, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Add(pair[0], pair[1])
	}
	return request
}

func expect(t *testing.T, handler http.Handler, request *http.Request, status int, text string) *httptest.ResponseRecorder {
	t.Helper()
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, request)
	if reply.Code != status || !strings.Contains(reply.Body.String(), text) {
		t.Errorf("%s %s %v: got %d %.300s, want %d %s", request.Method, request.URL, request.Header, reply.Code, reply.Body, status, text)
	}
	return reply
}

func (f *fixture) call(t *testing.T, status int, text string, headers ...string) http.Header {
	t.Helper()
	return expect(t, f.router, newRequest("POST /mcp", sqlCall("q"), headers...), status, text).Header()
}

func TestKeys(t *testing.T) {
	f := newFixture(t, config.Server{})
	f.call(t, 200, "analyst", "Authorization", "Bearer "+analystKey)
	f.call(t, 200, "analyst", "Authorization", "bearer  "+analystKey)
	f.call(t, 200, "partner", "X-Api-Key", partnerKey, "Authorization", "Basic eDp5")
	for header, want := range map[string]string{
		"":                                "send a key",
		"Bearer":                          "send a key",
		"Basic " + analystKey:             "send a key",
		"Bearer secret-wrong":             "not known",
		"Bearer " + auth.Hash(analystKey): "not known",
		"Bearer " + expiredKey:            "expired on 1970-01-01",
	} {
		got := f.call(t, 401, want, "Authorization", header).Get("WWW-Authenticate")
		if !strings.HasPrefix(got, "Bearer ") || strings.Contains(got, "invalid_token") == (want == "send a key") {
			t.Errorf("%q: the challenge is %q", header, got)
		}
	}
	expect(t, f.MetricsRouter(), newRequest("GET /metrics", ""), 200, "failed_logins_total 6")
	must(t, f.Audit.Close())
	if got := f.audited.String(); strings.Count(got, `"failed_login"`) != 3 || strings.Contains(got, "secret") ||
		!strings.Contains(got, `"client_ip":"192.0.2.1","reason":"expired_key","key":"expired"`) {
		t.Errorf("audited %s", got)
	}
}

func TestTheLoginLimitSparesValidKeysAndOtherAddresses(t *testing.T) {
	f := newFixture(t, config.Server{})
	for i := range ratelimit.FailedLoginsPerMinute {
		f.call(t, 401, "", "X-Api-Key", "wrong", "X-Forwarded-For", "198.51.100."+strconv.Itoa(i))
	}
	if f.call(t, 429, "failed logins", "X-Api-Key", "wrong").Get("Retry-After") != "60" {
		t.Error("no Retry-After")
	}
	f.call(t, 200, "analyst", "X-Api-Key", analystKey)
	elsewhere := newRequest("POST /mcp", "")
	elsewhere.RemoteAddr = "192.0.2.2:1"
	expect(t, f.router, elsewhere, 401, "")
}

func TestRateIsPerKeyAndOutlivesTheRouter(t *testing.T) {
	f := newFixture(t, config.Server{})
	for range partnerRate {
		f.call(t, 200, "", "X-Api-Key", partnerKey)
	}
	f.configure(t, config.Server{})
	if f.call(t, 429, "3 requests a minute", "X-Api-Key", partnerKey).Get("Retry-After") != "60" {
		t.Error("no Retry-After")
	}
	expect(t, f.router, newRequest("GET /metrics", "", "X-Api-Key", analystKey), 200, `throttled_requests_total{role="outside"} 1`)
	must(t, f.Audit.Close())
	if !strings.Contains(f.audited.String(), `"event":"throttled","key":"partner"`) {
		t.Errorf("audited %s", f.audited.String())
	}
}

func TestRequestIDIsTheServers(t *testing.T) {
	f := newFixture(t, config.Server{})
	seen := map[string]bool{"mine": true, "": true}
	for range 2 {
		reply := expect(t, f.router, newRequest("POST /mcp", sqlCall("q"), "X-Api-Key", analystKey, "X-Request-Id", "mine"), 200, "")
		id := reply.Header().Get("X-Request-Id")
		if seen[id] || !strings.Contains(reply.Body.String(), id) {
			t.Errorf("id %q for %s", id, reply.Body)
		}
		seen[id] = true
	}
}

func TestClientIP(t *testing.T) {
	for _, c := range []struct{ trusted, forwarded, want string }{
		{"", "198.51.100.7", "192.0.2.1"},
		{"10.0.0.0/8", "198.51.100.7", "192.0.2.1"},
		{"192.0.2.0/24", "203.0.113.9, 198.51.100.7, 192.0.2.5", "198.51.100.7"},
		{"192.0.2.0/24", "", "192.0.2.1"},
		{"192.0.2.0/24", "nonsense", "192.0.2.1"},
	} {
		f := newFixture(t, config.Server{TrustedProxies: strings.Fields(c.trusted)})
		f.call(t, 200, " "+c.want+" ", "X-Api-Key", analystKey, "X-Forwarded-For", c.forwarded, "X-Real-Ip", "203.0.113.1")
	}
	if _, err := findClientIP([]string{"nonsense"}); err == nil {
		t.Error("a bad range was accepted")
	}
}

func TestOrigin(t *testing.T) {
	f := newFixture(t, config.Server{PublicURL: "https://MCP.example.com:443/mcp", AllowedOrigins: []string{"https://app.example.com"}})
	for _, c := range []struct {
		host, origin string
		status       int
	}{
		{"gateway", "https://app.example.com", 200},
		{"gateway", "https://mcp.example.com", 200},
		{"localhost:8000", "http://localhost:8000", 200},
		{"[::1]:8000", "http://[::1]:8000", 200},
		{"localhost:8000", "http://localhost:9000", 403},
		{"rebound.example:8000", "http://rebound.example:8000", 403},
		{"gateway", "http://app.example.com", 403},
		{"gateway", "https://app.example.com.other.example", 403},
		{"gateway", "null", 403},
		{"gateway", "", 403},
	} {
		request := newRequest("POST http://"+c.host+"/mcp", sqlCall("q"), "X-Api-Key", analystKey, "Origin", c.origin)
		reply := expect(t, f.router, request, c.status, "")
		if got := reply.Header().Get("Access-Control-Allow-Origin"); (got != "") != (c.status == 200) {
			t.Errorf("%s: allowed origin %q", c.origin, got)
		}
	}
	preflight := newRequest("OPTIONS /mcp", "", "Origin", "https://app.example.com", "Access-Control-Request-Headers", "authorization")
	if got := expect(t, f.router, preflight, 204, "").Header().Get("Access-Control-Allow-Headers"); got != "authorization" {
		t.Errorf("allowed headers %q", got)
	}
}

func TestBodyLimit(t *testing.T) {
	f := newFixture(t, config.Server{})
	for size, status := range map[int]int{maxBodyBytes: 200, maxBodyBytes + 1: 413} {
		for _, declared := range []int64{int64(size), -1} {
			request := newRequest("POST /mcp", sqlCall(strings.Repeat("x", size-len(sqlCall("")))), "X-Api-Key", analystKey)
			request.ContentLength = declared
			expect(t, f.router, request, status, "")
		}
	}
}

func TestOtherRoutes(t *testing.T) {
	f := newFixture(t, config.Server{})
	for _, path := range []string{
		"/", "/.well-known/oauth-protected-resource", "/.well-known/oauth-protected-resource/mcp", "/.well-known/openid-configuration",
	} {
		expect(t, f.router, newRequest("GET "+path, ""), 404, "no such route")
	}
	expect(t, f.router, newRequest("POST /mcp/", sqlCall("q"), "X-Api-Key", analystKey), 200, "analyst")
	expect(t, f.router, newRequest("GET /mcp", ""), 401, "")
	expect(t, f.router, newRequest("GET /mcp", "", "X-Api-Key", analystKey), 405, "POST")
	expect(t, f.router, newRequest("DELETE /mcp", "", "X-Api-Key", analystKey), 405, "POST")
	expect(t, f.MetricsRouter(), newRequest("POST /mcp", sqlCall("q"), "X-Api-Key", analystKey), 404, "")
}

func TestPanicTextGoesNowhere(t *testing.T) {
	f := newFixture(t, config.Server{})
	f.Draining = func() bool { panic("a secret") }
	reply := expect(t, f.router, newRequest("GET /health", ""), 500, "could not answer")
	if log := f.noted.String(); strings.Contains(reply.Body.String()+log, "secret") || !strings.Contains(log, "httpapi_test.go") {
		t.Errorf("got %s and logged %s", reply.Body, log)
	}
}

// proxied adds a key and a public Host, as a proxy on the same machine would.
type proxied struct{}

func (proxied) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Host = "mcp.example.com"
	request.Header.Set("Authorization", "Bearer "+analystKey)
	return http.DefaultTransport.RoundTrip(request)
}

func TestOfficialClientWithAPublicHostOnLoopback(t *testing.T) {
	site := httptest.NewServer(newFixture(t, config.Server{}).router)
	defer site.Close()
	for _, revision := range []string{"", "2025-06-18"} {
		transport := &sdk.StreamableClientTransport{Endpoint: site.URL + "/mcp", HTTPClient: &http.Client{Transport: proxied{}}}
		client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil)
		session, err := client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
		must(t, err)
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "warehouse_run_sql", Arguments: map[string]string{"sql": "q"}})
		must(t, err)
		if got := result.Content[0].(*sdk.TextContent).Text; !strings.Contains(got, "analyst 127.0.0.1") {
			t.Errorf("got %s", got)
		}
		must(t, session.Close())
	}
}

func TestHangingUpCancelsTheCall(t *testing.T) {
	f := newFixture(t, config.Server{})
	site := httptest.NewServer(f.router)
	ctx, hangUp := context.WithCancel(t.Context())
	go func() { <-f.service.waiting; hangUp() }()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, site.URL+"/mcp", strings.NewReader(sqlCall("wait")))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	if reply, err := (proxied{}).RoundTrip(request); err == nil {
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		t.Fatalf("got %s", body)
	}
	select {
	case <-f.service.cancelled:
		site.Close()
	case <-time.After(30 * time.Second):
		t.Fatal("the call went on")
	}
}

// TestOpenAPI draws every documented reply from the router, and no other.
func TestOpenAPI(t *testing.T) {
	f := newFixture(t, config.Server{})
	issuer := testenv.Issuer(t, nil)
	issuer.Down.Store(true)
	f.tokens = &oauth.Verifier{Issuer: oauth.NewIssuer(issuer.URL, slog.New(slog.DiscardHandler)), Config: &config.Config{
		Server: config.Server{PublicURL: "https://example.com/data/mcp"}, OIDC: &config.OIDC{Issuer: issuer.URL},
	}}
	f.configure(t, config.Server{})
	drawn := map[string]bool{}
	draw := func(status int, text, route, body string, headers ...string) {
		t.Helper()
		expect(t, f.router, newRequest(route, body, headers...), status, text)
		drawn[route+" "+strconv.Itoa(status)] = true
	}
	draw(200, `{"status":"ok"}`, "GET /health", "")
	f.draining = true
	draw(503, `{"status":"draining"}`, "GET /health", "")
	draw(200, "structuredContent", "POST /mcp", sqlCall("q"), "X-Api-Key", analystKey)
	draw(202, "", "POST /mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`, "X-Api-Key", analystKey)
	draw(400, "not valid JSON", "POST /mcp", "", "X-Api-Key", analystKey)
	draw(401, "", "POST /mcp", sqlCall("q"))
	draw(403, "Origin", "POST /mcp", sqlCall("q"), "Origin", "https://other.example")
	draw(404, "not found", "POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"x","params":{"_meta":`+
		`{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`,
		"X-Api-Key", analystKey, "Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "x")
	draw(413, "", "POST /mcp", strings.Repeat(" ", maxBodyBytes+1))
	draw(200, "warehouse_mcp_", "GET /metrics", "", "X-Api-Key", analystKey)
	draw(401, "", "GET /metrics", "")
	for range partnerRate {
		draw(403, "monitoring", "GET /metrics", "", "X-Api-Key", partnerKey)
	}
	draw(429, "", "GET /metrics", "", "X-Api-Key", partnerKey)
	draw(429, "", "POST /mcp", sqlCall("q"), "X-Api-Key", partnerKey)
	draw(200, `"resource":"https://example.com/data/mcp"`, "GET "+metadataPath, "")
	draw(200, `"authorization_servers":["`+issuer.URL, "GET "+metadataPath+"/mcp", "")
	draw(503, "issuer", "POST /mcp", sqlCall("q"), "Authorization", "Bearer "+issuer.Token(nil))
	draw(503, "issuer", "GET /metrics", "", "Authorization", "Bearer "+issuer.Token(nil))

	file, err := os.ReadFile("../../../../api/openapi.yaml")
	must(t, err)
	var spec struct {
		Paths map[string]map[string]struct{ Responses map[string]any }
	}
	must(t, yaml.Unmarshal(file, &spec))
	documented := map[string]bool{}
	for path, operations := range spec.Paths {
		for method, operation := range operations {
			for status := range operation.Responses {
				documented[strings.ToUpper(method)+" "+path+" "+status] = true
			}
		}
	}
	if !maps.Equal(documented, drawn) {
		t.Errorf("documented %v\ndrawn %v", documented, drawn)
	}
	for _, route := range f.router.(chi.Routes).Routes() {
		if spec.Paths[route.Pattern] == nil {
			t.Errorf("%s is not documented", route.Pattern)
		}
	}
}
