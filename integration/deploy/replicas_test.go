package deploy

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

const (
	fleetRate = 10
	// fleetLimitedKeys are named limited0, limited1 and so on.
	fleetLimitedKeys = 5
)

// fleet is two replicas behind the nginx example, with one Postgres and one Redis.
type fleet struct {
	config   string
	env      []string
	redis    *testenv.RedisServer
	replicas [2]*harness.Gateway
	url      string
	client   http.Client
}

func startFleet(t *testing.T) *fleet {
	testenv.Program(t, "nginx")
	_, reader := harness.PostgresDatabase(t, ordersScript)
	keys := harness.KeyEntry("staff", "analyst", "limits: {requests_per_minute: 1000000}")
	for i := range fleetLimitedKeys {
		keys += harness.KeyEntry(fmt.Sprint("limited", i), "analyst", fmt.Sprintf("limits: {requests_per_minute: %d}", fleetRate))
	}
	f := &fleet{redis: testenv.Redis(t), config: harness.WriteFile(t, "config.yaml", `
connection: {kind: postgres, dsn_env: DSN}
datasets: [{name: orders, table: orders, columns: [id, {name: email, pii: true}]}]
roles: [{name: analyst, datasets: "*"}]
server: {redis_url_env: REDIS, trusted_proxies: [127.0.0.1]}
keys:`+keys)}
	f.env = []string{"DSN=" + reader, "REDIS=" + f.redis.URL, "WAREHOUSE_MCP_PII_SALT=" + harness.Salt}
	f.replicas = [2]*harness.Gateway{f.startReplica(t, "0"), f.startReplica(t, "0")}
	f.url, f.client.Transport = fixture.ExampleNginx(t, f.replicas[0].Address(), f.replicas[1].Address())
	f.client.Timeout = 2 * time.Minute
	return f
}

func (f *fleet) startReplica(t *testing.T, port string) *harness.Gateway {
	auditFile := filepath.Join(t.TempDir(), "audit.jsonl")
	s := harness.Start(t, harness.Command(t, append([]string{"WAREHOUSE_MCP_AUDIT_LOG=" + auditFile}, f.env...),
		"--config", f.config, "--transport", "http", "--port", port, "--metrics-port", "0"))
	s.AuditFile = auditFile
	return s
}

// ask reads a pseudonym through nginx. Any reply but the right one or a 429 is an error.
func (f *fleet) ask(key string) (throttled bool, err error) {
	request := harness.Must(http.NewRequest(http.MethodPost, f.url+"/mcp",
		strings.NewReader(harness.RunSQLMessage("SELECT email FROM orders WHERE id = 1"))))
	request.Header = http.Header{"Authorization": {"Bearer " + key}, "Content-Type": {"application/json"}, "X-Forwarded-For": {"203.0.113.9"}}
	response, err := f.client.Do(request)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	throttled = response.StatusCode == http.StatusTooManyRequests
	if !throttled && !strings.Contains(string(body), `"rows":[["`+harness.Pseudonym("analyst", "ada@example.com")+`"]]`) {
		return false, fmt.Errorf("%s %s", response.Status, body)
	}
	return throttled, err
}

// answers asks that many times, and counts the answers. Both replicas must give some.
func (f *fleet) answers(t *testing.T, key string, requests int) (answered int) {
	t.Helper()
	before := [2]int{f.answeredBy(0), f.answeredBy(1)}
	for range requests {
		throttled, err := f.ask(key)
		if err != nil {
			t.Fatal(err)
		}
		if !throttled {
			answered++
		}
	}
	for i := range f.replicas {
		if f.answeredBy(i) == before[i] {
			t.Errorf("replica %d answered nothing", i)
		}
	}
	return answered
}

func (f *fleet) answeredBy(replica int) int {
	return strings.Count(f.replicas[replica].AuditText(), `"decision":"allowed"`)
}

func (f *fleet) awaitRedis(t *testing.T, up string) {
	t.Helper()
	for _, replica := range f.replicas {
		harness.Eventually(t, "redis_up to be "+up, func() bool {
			return strings.Contains(scrapeMetricsPort(t, replica), "\nwarehouse_mcp_redis_up "+up+"\n")
		})
	}
}

func (f *fleet) redisOutages() int {
	return strings.Count(f.replicas[0].Output.String()+f.replicas[1].Output.String(), "Redis is down")
}

// underLoad keeps four callers busy while disturb runs, and fails on any lost call.
// Disturb's argument returns once each replica has answered some more of them.
func (f *fleet) underLoad(t *testing.T, disturb func(progress func())) {
	t.Helper()
	ctx, stop := context.WithTimeout(t.Context(), 5*time.Minute)
	var callers sync.WaitGroup
	var answered atomic.Int64
	defer func() {
		stop()
		callers.Wait()
		t.Logf("%d calls were answered", answered.Load())
	}()
	for range 4 {
		callers.Go(func() {
			for ctx.Err() == nil {
				if throttled, err := f.ask("staff"); throttled || err != nil {
					t.Errorf("a call was lost: throttled %v, error %v", throttled, err)
					return
				}
				answered.Add(1)
			}
		})
	}
	progress := func() {
		for i := range f.replicas {
			goal := f.answeredBy(i) + 20
			harness.Eventually(t, "more answers from each replica", func() bool { return f.answeredBy(i) >= goal || t.Failed() })
		}
	}
	progress()
	disturb(progress)
}

func TestReplicasAgreeOnPseudonyms(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	if got := f.answers(t, "staff", 4); got != 4 {
		t.Errorf("%d of 4 calls were answered", got)
	}
	if log := f.replicas[0].AuditText(); !strings.Contains(log, `"client_ip":"127.0.0.1"`) {
		t.Errorf("the audit log took the caller's word for its address:\n%s", log)
	}
}

func TestReplicasShareOneLimit(t *testing.T) {
	f := startFleet(t)
	for i := range fleetLimitedKeys {
		outages := f.redisOutages()
		f.awaitRedis(t, "1")
		got := f.answers(t, fmt.Sprint("limited", i), 3*fleetRate)
		if got == fleetRate {
			return
		}
		// On a busy machine Redis can lag, and then rightly counts as down.
		if f.redisOutages() == outages {
			t.Fatalf("%d calls were answered, want %d", got, fleetRate)
		}
	}
	t.Fatal("Redis never stayed up")
}

func TestReplicasServeWithoutRedis(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	f.underLoad(t, func(progress func()) {
		f.redis.Stop()
		f.awaitRedis(t, "0")
		progress()
	})
	// Each replica now allows the whole rate, and a little more if its window turns.
	if got := f.answers(t, "limited0", 4*fleetRate); got < 2*fleetRate || got >= 3*fleetRate {
		t.Errorf("%d calls were answered, want about %d", got, 2*fleetRate)
	}
	f.redis.Start(t)
	f.awaitRedis(t, "1")
}

func TestRollingRestartLosesNoCall(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	f.underLoad(t, func(progress func()) {
		for range 2 {
			// The next stops as soon as this one is up, before nginx may have noticed.
			for i, old := range f.replicas {
				old.Stop(t)
				f.replicas[i] = f.startReplica(t, harness.Must(url.Parse(old.URL)).Port())
			}
			progress()
		}
	})
}

// In a rolling restart one call can meet the first replica just before it is back, and the second as it stops.
func TestNginxRetriesAReplicaThatACallHasAlreadyMet(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "nginx")
	replica := func(callsDropped int64) string {
		var calls atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost && calls.Add(1) <= callsDropped {
				panic(http.ErrAbortHandler)
			}
		}))
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	// One replica is back for its second try, and the other is not.
	for _, dropped := range [][2]int64{{1, 2}, {2, 1}} {
		address, transport := fixture.ExampleNginx(t, replica(dropped[0]), replica(dropped[1]))
		response, err := (&http.Client{Transport: transport}).Post(address+"/mcp", "application/json", strings.NewReader("{}"))
		harness.NoError(t, err)
		harness.NoError(t, response.Body.Close())
		if response.StatusCode != http.StatusOK {
			t.Errorf("with %v calls dropped: %s", dropped, response.Status)
		}
	}
}
