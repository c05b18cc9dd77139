package telemetry

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/fault"
)

func scrapeAfterUse() string {
	m := New()
	m.ObserveCall("analyst", "run_query", "", time.Second, 3)
	m.ObserveCall("analyst", "run_query", fault.NotAllowed, time.Second, 0)
	m.FailedLogin()
	m.Throttled("partner")
	m.AuditFailed()
	m.ReloadRefused()
	m.WatchKeys([]config.Key{{Role: "partner", Expires: time.Now().Add(time.Hour)}})
	m.WatchRedis(func() bool { return true })
	m.WatchConnections(func() []ConnectionState { return []ConnectionState{{Name: "replaced"}} })
	m.WatchConnections(func() []ConnectionState { return []ConnectionState{{"main", true, 2, 3, 4, 5}, {Name: "down"}} })
	reply := httptest.NewRecorder()
	m.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return reply.Body.String()
}

func TestScrape(t *testing.T) {
	got := scrapeAfterUse()
	for _, want := range []string{
		`calls_total{code="ok",role="analyst",tool="run_query"} 1`,
		`calls_total{code="not_allowed",role="analyst",tool="run_query"} 1`,
		`call_duration_seconds_sum{role="analyst",tool="run_query"} 2`,
		`rows_returned_total{role="analyst",tool="run_query"} 3`,
		`failed_logins_total 1`,
		`throttled_requests_total{role="partner"} 1`,
		`audit_failures_total 1`,
		`config_reloads_total{result="ok"} 0`,
		`config_reloads_total{result="invalid"} 1`,
		`config_valid 0`,
		`redis_up 1`,
		`backend_up{connection="main"} 1`,
		`backend_up{connection="down"} 0`,
		`datasets_offline{connection="main"} 5`,
		`pool_in_use_connections{connection="main"} 2`,
		`pool_open_connections{connection="main"} 3`,
		`pool_max_connections{connection="main"} 4`,
	} {
		if !strings.Contains(got, "\nwarehouse_mcp_"+want+"\n") {
			t.Errorf("no line %s", want)
		}
	}
	if strings.Contains(got, "replaced") {
		t.Error("a replaced watcher is still asked")
	}
}

func TestDocsNameEveryMetric(t *testing.T) {
	docs, err := os.ReadFile("../../../../docs/reference/http.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, metric := range regexp.MustCompile(`# TYPE (warehouse_mcp_\w+) (\w+)`).FindAllStringSubmatch(scrapeAfterUse(), -1) {
		if row := "| `" + metric[1] + "` | " + metric[2] + " |"; !strings.Contains(string(docs), row) {
			t.Errorf("docs/reference/http.md has no row %s", row)
		}
	}
}
