package telemetry

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"warehouse-mcp/pkg/config"
)

func TestKeyExpiryIsThatOfEachRolesNextKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, day := New(), func(n int) time.Time { return time.Date(2000, 1, n, 0, 0, 0, 0, time.UTC) }
		m.WatchKeys([]config.Key{{Role: "replaced", Expires: day(9)}})
		m.WatchKeys([]config.Key{
			{Role: "partner", Expires: day(3)}, {Role: "partner", Expires: day(2)}, {Role: "partner"}, {Role: "partner", Expires: day(1)},
			{Role: "staff"},
		})
		for _, want := range []string{`{role="partner"} 9.467712e+08`, `{role="partner"} 9.468576e+08`, ""} {
			reply := httptest.NewRecorder()
			m.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
			samples := regexp.MustCompile(`(?m)^warehouse_mcp_key_expiry.*`).FindAllString(reply.Body.String(), -1)
			if got := strings.TrimPrefix(strings.Join(samples, "\n"), "warehouse_mcp_key_expiry_timestamp_seconds"); got != want {
				t.Errorf("on %v: got %q, want %q", time.Now(), got, want)
			}
			time.Sleep(24 * time.Hour)
		}
	})
}
