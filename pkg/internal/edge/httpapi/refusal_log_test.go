package httpapi

import (
	"fmt"
	"log/slog"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/edge/oauth"
)

func TestFalseTokensNeitherFillTheLogNorHideARealCause(t *testing.T) {
	f := newFixture(t, config.Server{})
	issuer := testenv.Issuer(t, testenv.Claims{"sub": "ada", "aud": "gateway"})
	issuer.Rotate()
	f.tokens = &oauth.Verifier{Issuer: oauth.NewIssuer(issuer.URL, slog.New(slog.DiscardHandler)), Config: &config.Config{
		OIDC: &config.OIDC{Issuer: issuer.URL, Audience: "gateway", Scopes: []string{"read"}},
	}}
	f.configure(t, config.Server{})
	send := func(changes testenv.Claims) {
		f.router.ServeHTTP(httptest.NewRecorder(), newRequest("POST /mcp", "", "Authorization", "Bearer "+issuer.Token(changes)))
	}
	began := time.Now()
	for i := range 10 * refusalsPerMinute {
		send(testenv.Claims{"iss": fmt.Sprint(i, "\n", strings.Repeat("x", 5000))})
	}
	send(testenv.Claims{"aud": strings.Repeat("y", 5000)})
	send(nil)

	log := f.noted.String()
	lines := strings.Split(strings.TrimSpace(log), "\n")
	if most := 2 + refusalsPerMinute*(1+int(time.Since(began)/time.Minute)); len(lines) > most {
		t.Errorf("%d lines, want at most %d", len(lines), most)
	}
	for _, line := range lines {
		if len(line) > 2*maxCauseChars || strings.Contains(line, "eyJ") || !strings.Contains(line, "client_ip=192.0.2.1") {
			t.Errorf("logged %s", line)
		}
	}
	must(t, f.Audit.Close())
	if !strings.Contains(log, "expected audience") || !strings.Contains(log, "lacks the scope read") ||
		!strings.Contains(f.audited.String(), `"reason":"missing_scope","key":"ada"`) {
		t.Errorf("logged %s\naudited %s", log, f.audited.String())
	}
}

func TestACauseIsLoggedOnceAMinute(t *testing.T) {
	var log logLimiter
	for _, c := range []struct {
		line    string
		second  int64
		skipped int
		ok      bool
	}{{"a", 0, 0, true}, {"a", 1, 0, false}, {"b", 2, 1, true}, {"a", 58, 0, false}, {"b", 59, 0, false}, {"a", 60, 2, true}} {
		if skipped, ok := log.shouldLog(c.line, time.Unix(c.second, 0)); skipped != c.skipped || ok != c.ok {
			t.Errorf("%+v: got %d, %t", c, skipped, ok)
		}
	}
}
