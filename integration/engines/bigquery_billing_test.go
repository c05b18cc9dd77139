package engines

import (
	"net/http"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

const mebibyte = 1 << 20

const meteredConfig = `
datasets: [{name: events, table: events, columns: [id]}]
roles: [{name: r, datasets: "*", limits: {bytes_per_day: 104857600}}]
keys:`

func TestBigQueryBudgetCountsWhatIsBilled(t *testing.T) {
	t.Parallel()
	standIn := testenv.BigQuery(t)
	standIn.Exec(t, "CREATE TABLE events AS SELECT 1 AS id")
	keys := harness.KeyEntry("tiny", "r", "") + harness.KeyEntry("external", "r", "") + harness.KeyEntry("failing", "r", "") +
		harness.KeyEntry("slow", "r", "limits: {timeout_s: 2}")
	s := harness.ServeStandIn(t, standIn, meteredConfig+keys)
	const sql = "SELECT id FROM events"
	scans := func(bytes int64) testenv.BigQueryScript {
		return testenv.BigQueryScript{Estimates: map[string]int64{"events": bytes}}
	}
	wantLeft := func(c harness.Client, want string) {
		t.Helper()
		standIn.Script(t, scans(500*mebibyte))
		c.WantSQLRefusal(t, sql, "too_expensive: the query would be billed for 524288000 bytes, and this key has "+want+" left")
	}

	c := s.Connect(t, "tiny")
	standIn.Script(t, scans(8))
	for range 10 {
		c.WantRows(t, sql, "[[1]]")
	}
	c.WantSQLRefusal(t, sql, "too_expensive")

	c = s.Connect(t, "external")
	standIn.Script(t, testenv.BigQueryScript{Accuracy: "LOWER_BOUND", Scanned: 990_000_000})
	c.WantSQLRefusal(t, sql, "too_expensive: the query would be billed for more than this key has left")
	standIn.Script(t, testenv.BigQueryScript{Accuracy: "LOWER_BOUND", Scanned: 99 * mebibyte})
	c.WantRows(t, sql, "[[1]]")
	wantLeft(c, "1048576")

	c = s.Connect(t, "failing")
	failing := scans(40 * mebibyte)
	failing.Faults = []testenv.BigQueryFault{{Call: "job", Status: http.StatusBadRequest, Reason: "invalidQuery"}}
	standIn.Script(t, failing)
	for range 3 {
		c.WantSQLRefusal(t, sql, "query_failed")
	}
	wantLeft(c, "104857600")

	c = s.Connect(t, "slow")
	standIn.Script(t, testenv.BigQueryScript{Accuracy: "LOWER_BOUND", Hold: true})
	jobs := len(standIn.History(t).Jobs)
	harness.Eventually(t, "a job to outlast its call", func() bool {
		text, _ := c.Try(t, "warehouse_run_sql", harness.Args{"sql": sql})
		return len(standIn.History(t).Jobs) > jobs || !strings.HasPrefix(text, "timeout")
	})
	wantLeft(c, "0")
}

func TestACapBelowBigQuerysMinimumIsRefusedByItsLine(t *testing.T) {
	t.Parallel()
	const rest = "\ndatasets: [{name: events, table: d.events, columns: [id]}]\nroles: [{name: r, datasets: '*'}]"
	const connection = "connection:\n  kind: bigquery\n  project: some-project\n  endpoint: http://127.0.0.1:1\n"
	for setting, key := range map[string]string{
		"  maximum_bytes_billed: 10000000": "maximum_bytes_billed", "limits: {bytes_per_day: 10485759}": "bytes_per_day",
	} {
		config := harness.WriteFile(t, "config.yaml", connection+setting+rest)
		harness.Run(t, nil, "", "check", "--config", config).Want(t, 1, `config\.yaml:5:.*`+key+" must be at least 10485760")
	}
	harness.Run(t, nil, "", "init", "--bigquery", "some-project.d", "--bigquery-endpoint", "http://127.0.0.1:1",
		"--bigquery-max-bytes", "10000000").Want(t, 1, "must be at least 10485760")
}
