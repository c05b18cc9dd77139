package operations

import (
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

func TestReplicasShareARateWhileRedisIsUp(t *testing.T) {
	redis, g := testenv.Redis(t), fixture.NewTicketsGateway(t)
	g.WriteFile(t, "config.yaml", fixture.TicketsConfig+"server: {redis_url_env: REDIS}")
	g.WriteFile(t, "keys.yaml", fixture.StaffKey+harness.KeyEntry("early", "staff", "limits: {requests_per_minute: 6}")+
		harness.KeyEntry("late", "staff", "limits: {requests_per_minute: 6}"))
	var replicas [2]fixture.TicketsGateway
	for i := range replicas {
		replicas[i] = *g.Start(t, "REDIS="+redis.URL)
	}
	awaitRedis := func(up string) {
		t.Helper()
		for _, s := range replicas {
			harness.Eventually(t, "redis_up "+up, func() bool { return s.HasMetric(t, "redis_up "+up) })
		}
	}
	wantServed := func(when, key string, want int) {
		t.Helper()
		served := 0
		for i := range 20 {
			if reply := replicas[i%2].AskTickets(key); strings.Contains(reply, fixture.AllTickets) {
				served++
			} else if !strings.Contains(reply, "Retry-After:[60]") {
				t.Errorf("%s: %s", when, reply)
			}
		}
		if served != want {
			t.Errorf("%s: %d calls were served, want %d", when, served, want)
		}
	}
	awaitRedis("1")
	wantServed("with Redis", "early", 6)
	replicas[0].Reload(t, harness.ReloadedLine)
	wantServed("after a reload", "early", 0)
	redis.Stop()
	wantServed("without Redis, where each has served three", "early", 6)
	awaitRedis("0")
	redis.Start(t)
	awaitRedis("1")
	wantServed("with Redis back", "late", 6)
	redis.Freeze(t)
	wantServed("while Redis hangs", "ops", 20)
	awaitRedis("0")
	if log := replicas[0].Output.String(); strings.Contains(log, testenv.RedisPassword) || !strings.Contains(log, "Redis is down") {
		t.Errorf("the log is:\n%s", log)
	}
}
