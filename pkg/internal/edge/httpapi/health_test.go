package httpapi

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/observe/audit"
)

func TestHealthFailsWhileTheAuditLogIsStalled(t *testing.T) {
	testenv.SkipIfShort(t, "a wait for the audit log")
	t.Parallel()
	f := newFixture(t, config.Server{})
	lines, unread := io.Pipe()
	log, err := audit.Open("", unread, audit.Process{})
	must(t, err)
	defer log.Close()
	defer lines.Close()
	f.Audit = log
	awaitHealth := func(status int, text string) {
		t.Helper()
		for _, router := range []http.Handler{f.router, f.MetricsRouter()} {
			for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
				reply := httptest.NewRecorder()
				router.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/health", nil))
				if reply.Code == status && strings.Contains(reply.Body.String(), text) {
					break
				} else if time.Now().After(deadline) {
					t.Fatalf("got %d %s", reply.Code, reply.Body)
				}
			}
		}
	}
	if log.Write(audit.Call{}) == nil {
		t.Fatal("a line was written that nobody read")
	}
	awaitHealth(http.StatusServiceUnavailable, "audit_stalled")
	go func() { _, _ = io.Copy(io.Discard, lines) }()
	awaitHealth(http.StatusOK, "ok")
}
