package operations

import (
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

func TestReplicasShareADailyBudget(t *testing.T) {
	warehouse, redis := testenv.BigQuery(t), testenv.Redis(t)
	warehouse.Exec(t, "CREATE TABLE tickets AS SELECT id, 1 AS tenant, 'Ada' AS owner FROM UNNEST([1, 2, 3]) AS id")
	warehouse.Script(t, testenv.BigQueryScript{Estimates: map[string]int64{"tickets": 300}})
	g := &fixture.TicketsGateway{Dir: t.TempDir()}
	g.WriteFile(t, "config.yaml",
		strings.Replace(fixture.TicketsConfig, "{kind: postgres, dsn_env: DSN}", warehouse.Connection(), 1)+"server: {redis_url_env: REDIS}")
	g.WriteFile(t, "keys.yaml", fixture.StaffKey+harness.KeyEntry("metered", "staff", "limits: {bytes_per_day: 31457380}"))
	var replicas [2]fixture.TicketsGateway
	for i := range replicas {
		replicas[i] = *g.Start(t, "REDIS="+redis.URL)
		harness.Eventually(t, "Redis", func() bool { return g.HasMetric(t, "redis_up 1") })
	}

	// Each query scans 300 bytes, and is billed for 10 MiB.
	replies := make(chan string, 10)
	for i := range cap(replies) {
		go func() { replies <- replicas[i%2].AskTickets("metered") }()
	}
	refusal := regexp.MustCompile(`too_expensive: the query would be billed for 10485760 bytes, .* 100 left .* resets at [\d-]+T00:00:00Z`)
	served := 0
	for range cap(replies) {
		if reply := <-replies; strings.Contains(reply, fixture.AllTickets) {
			served++
		} else if !refusal.MatchString(reply) {
			t.Errorf("got %s", reply)
		}
	}
	if jobs := len(warehouse.History(t).Jobs); served != 3 || jobs != 3 {
		t.Errorf("%d calls were served by %d jobs, want 3", served, jobs)
	}

	redis.Stop()
	g.Reload(t, harness.ReloadedLine)
	g.WantTickets(t, "metered", "too_expensive")
	g.WantTickets(t, "ops", fixture.AllTickets)
}
