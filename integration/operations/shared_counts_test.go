package operations

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

func TestReplicasShareBudgetsOfRowsAndLookups(t *testing.T) {
	const metricsTool = "warehouse_query_metrics"
	redis := testenv.Redis(t)
	config := harness.SQLite.Load(t, `CREATE TABLE users (id int, email text);
		INSERT INTO users VALUES (1, 'ann@example.com'), (2, 'bo@example.com'), (3, 'cy@example.com')`).ConfigFile(t, `
server: {redis_url_env: REDIS}
datasets: [{name: users, table: users, columns: [id, {name: email, pii: true}], metrics: [{name: n, sql: count(*)}]}]
roles: [{name: support, datasets: "*", lookups: {users: [email]}}]
keys:`+harness.KeyEntry("reader", "support", "limits: {rows_per_day: 20, max_concurrent: 20}")+
		harness.KeyEntry("finder", "support", "limits: {lookups_per_day: 7, max_concurrent: 20}")+harness.KeyEntry("free", "support", ""))
	var replicas [2]*harness.Gateway
	var readers, finders [2]harness.Client
	for i := range replicas {
		replicas[i] = harness.Serve(t, config, "REDIS="+redis.URL)
		readers[i], finders[i] = replicas[i].Connect(t, "reader"), replicas[i].Connect(t, "finder")
	}
	find := func(values ...string) harness.Args {
		return harness.Args{"dataset": "users", "metrics": "n", "filters": harness.Where("email", "in", values)}
	}

	var rows, cuts, found atomic.Int64
	var calls sync.WaitGroup
	for i := range 12 {
		calls.Go(func() {
			text, refused := readers[i%2].Try(t, "warehouse_run_sql", harness.Args{"sql": "SELECT 'row' FROM users"})
			rows.Add(int64(strings.Count(text, `["row"]`)))
			if strings.Contains(text, `"truncated":true`) && strings.Contains(text, "budget of 20") {
				cuts.Add(1)
			} else if refused && !strings.HasPrefix(text, "too_expensive: this key has 0 left of its 20 rows") {
				t.Error(text)
			}
		})
		calls.Go(func() {
			if text, refused := finders[i%2].Try(t, metricsTool, find("ann@example.com", "nobody@example.com")); !refused {
				found.Add(1)
			} else if !strings.HasPrefix(text, "too_expensive: this key has 1 left of its 7 lookups") {
				t.Error(text)
			}
		})
	}
	calls.Wait()
	if rows.Load() != 20 || cuts.Load() != 1 || found.Load() != 3 {
		t.Errorf("got %d rows with %d cuts, and %d answers to lookups; want 20, 1 and 3", rows.Load(), cuts.Load(), found.Load())
	}
	// Refused lookups are in the audit log too.
	audit := replicas[0].AuditText() + replicas[1].AuditText()
	if strings.Count(audit, harness.Pseudonym(":audit", "ann@example.com")) != 12 {
		t.Errorf("the audit logs are:\n%s", audit)
	}
	finders[1].QueryMetrics(t, find("bo@example.com"))
	for i := range replicas {
		finders[i].WantRefusal(t, metricsTool, find("bo@example.com"), "too_expensive")
		readers[i].WantSQLRefusal(t, "SELECT 1", "too_expensive")
	}

	// Without Redis, and after a reload, a replica goes on from what it last heard.
	redis.Stop()
	replicas[0].Reload(t, harness.ReloadedLine)
	finders[0].WantRefusal(t, metricsTool, find("bo@example.com"), "too_expensive")
	readers[0].WantSQLRefusal(t, "SELECT 1", "too_expensive")
	replicas[0].Connect(t, "free").QueryMetrics(t, find("bo@example.com"))
}
