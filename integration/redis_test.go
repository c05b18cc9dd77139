package integration

import (
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
)

func TestReplicasShareARateWhileRedisIsUp(t *testing.T) {
	redis, g := testenv.Redis(t), newLiveGateway(t)
	g.put(t, "config.yaml", ticketsConfig+"server: {redis_url_env: REDIS}")
	g.put(t, "keys.yaml", staffKey+keyEntry("early", "staff", "limits: {requests_per_minute: 6}")+keyEntry("late", "staff", "limits: {requests_per_minute: 6}"))
	var replicas [2]*server
	for i := range replicas {
		replicas[i] = g.run(t, "REDIS="+redis.URL).server
	}
	awaitRedis := func(up string) {
		t.Helper()
		for _, s := range replicas {
			eventually(t, "redis_up "+up, func() bool { return s.hasMetric(t, "redis_up "+up) })
		}
	}
	wantServed := func(when, key string, want int) {
		t.Helper()
		served := 0
		for i := range 20 {
			if reply := replicas[i%2].askTickets(key); strings.Contains(reply, allTickets) {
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
	replicas[0].hangUp(t, reloadedLine)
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
	if log := replicas[0].output.String(); strings.Contains(log, testenv.RedisPassword) || !strings.Contains(log, "Redis is down") {
		t.Errorf("the log is:\n%s", log)
	}
}
