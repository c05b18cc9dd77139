package bench

import (
	"bytes"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/integration/harness"
)

// The key's tenant has the first half of the rows.
const (
	itemsScript = `
CREATE TABLE %[1]s (id bigint PRIMARY KEY, tenant int, name text, category text, price numeric(10,2), parent bigint,
  created timestamptz, active boolean);
INSERT INTO %[1]s SELECT i, 1 + (i - 1) * 2 / %[2]d, 'item-' || i || '-x', 'category ' || i %% 20, i %% 9973 / 100.0, 1 + i / 10,
  timestamptz '2026-01-01Z' + i * interval '1 minute', i %% 3 = 0 FROM generate_series(1, %[2]d) i;
CREATE INDEX ON %[1]s (parent);
ANALYZE %[1]s;`
	itemsColumns = "[id, tenant, name, category, price, parent, created, active]"
	itemsLimits  = "limits: {max_rows: 1000, max_result_chars: 200000, requests_per_minute: 100000000, max_concurrent: 16}"
	itemCount    = 100_000
	visibleItems = itemCount / 2
)

// itemsConfig serves each table whole to the key staff, and under a row filter to the others, with limits that a load does not reach.
func itemsConfig(b *testing.B, tables []string, keys int) string {
	var config strings.Builder
	config.WriteString("connection: {kind: postgres, dsn_env: DSN, max_connections: 22}\n" +
		itemsLimits + "\ndatasets:\n")
	for _, table := range tables {
		fmt.Fprintf(&config, "  - {name: %s, table: %[1]s, columns: %s}\n", table, itemsColumns)
	}
	config.WriteString("roles:\n  - {name: staff, datasets: '*'}\n  - name: partner\n    datasets: '*'\n    row_filters:\n")
	for _, table := range tables {
		fmt.Fprintf(&config, "      %s: tenant = :tenant\n", table)
	}
	config.WriteString("keys:" + harness.KeyEntry("staff", "staff", ""))
	for i := range keys {
		config.WriteString(harness.KeyEntry("k"+strconv.Itoa(i), "partner", "attributes: {tenant: 1}"))
	}
	return harness.WriteFile(b, "config.yaml", config.String())
}

func itemName(id int) string { return fmt.Sprintf("item-%d-x", id) }

// lookup reads one row. filter is the row filter, for a server that has none.
func lookup(table, filter string) workload {
	return func(random int) (harness.Args, func([]byte) bool) {
		id := 1 + random%visibleItems
		return harness.Args{"sql": fmt.Sprintf("SELECT * FROM %s WHERE id = %d%s", table, id, filter)}, replyHolds(itemName(id))
	}
}

// thousandRows expects each row so many times: the gateway sends text and structure.
func thousandRows(filter string, copies int) workload {
	return func(random int) (harness.Args, func([]byte) bool) {
		id := 1 + random%(visibleItems-1000)
		return harness.Args{"sql": fmt.Sprintf("SELECT * FROM items WHERE id BETWEEN %d AND %d%s", id, id+999, filter)}, func(reply []byte) bool {
			return bytes.Count(reply, []byte("-x")) == 1000*copies && bytes.Contains(reply, []byte(itemName(id)))
		}
	}
}

func correlatedLookup(table string) workload {
	return func(random int) (harness.Args, func([]byte) bool) {
		id := 2 + random%(visibleItems/10-10)
		sql := fmt.Sprintf("SELECT (SELECT count(*) FROM %s c WHERE c.parent = p.id) FROM %[1]s p WHERE p.id BETWEEN %d AND %d", table, id, id+2)
		return harness.Args{"sql": sql}, replyHolds("[[10],[10],[10]]")
	}
}

// startToolbox runs Google's MCP Toolbox on a Postgres database.
func startToolbox(b *testing.B, dsn string) (e toolEndpoint, pid int) {
	database := harness.Must(url.Parse(dsn))
	return startToolboxOn(b, "postgres", fmt.Sprintf(`port: %s, database: %s, user: %s, password: none, queryExecMode: exec,
       queryParams: {sslmode: disable, pool_max_conns: "16"}`, database.Port(), database.Path[1:], database.User.Username()))
}

// startToolboxOn takes the kind and the other settings of a source on loopback.
func startToolboxOn(b *testing.B, kind, settings string) (e toolEndpoint, pid int) {
	program := os.Getenv("WAREHOUSE_MCP_BENCH_TOOLBOX")
	if program == "" {
		b.Skip("skipped: WAREHOUSE_MCP_BENCH_TOOLBOX names no program; scripts/bench.sh sets it")
	}
	config := harness.WriteFile(b, "tools.yaml", fmt.Sprintf(`
sources:
  db: {kind: %[1]s, host: 127.0.0.1, %[2]s}
tools:
  run: {kind: %[1]s-execute-sql, source: db, description: Runs SQL.}
`, kind, settings))
	port := harness.UnusedPort()
	address := "127.0.0.1:" + port
	cmd := exec.Command(program, "--config", config, "--address", "127.0.0.1", "--port", port, "--disable-version-check",
		"--log-level", "error")
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it reports the kill
	})
	harness.Eventually(b, "the Toolbox to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return toolEndpoint{address: address, tool: "run", revision: "2025-06-18"}, cmd.Process.Pid
}

func memoryMiB(s *harness.Gateway, field string) float64 {
	return harness.MemoryMB(s.Cmd.Process.Pid, field) * 1e6 / (1 << 20)
}

func compareRates(b *testing.B, name string, ours, theirs toolEndpoint, ourWork, theirWork workload) {
	b.Run(name, func(b *testing.B) {
		first, second := inTurns(speedRounds, func() float64 {
			return callsPerSecond(b, ours, ourWork)
		}, func() float64 { return callsPerSecond(b, theirs, theirWork) })
		reportRatio(b, "calls/s", first, second)
	})
}

// contender is a server under one workload.
type contender struct {
	toolEndpoint
	pid  int
	work workload
	// micros holds, by part, the CPU time of a call in each round.
	micros map[string][]float64
}

// round is callsPerSecond, and notes the CPU time of the client, the server and Postgres's backends.
func (c *contender) round(b *testing.B, db harness.Database) float64 {
	parts := func() map[string][]int {
		return map[string][]int{"client": {os.Getpid()}, "server": {c.pid}, "postgres": db.Sessions(b, "true")}
	}
	before := map[int]time.Duration{}
	for _, pids := range parts() {
		for _, pid := range pids {
			before[pid] = harness.ProcessCPUTime(pid)
		}
	}
	calls, took := keepBusy(b, c.toolEndpoint, c.work, speedConnections, *speedRound)
	var total float64
	for part, pids := range parts() {
		var used time.Duration
		for _, pid := range pids {
			used += max(harness.ProcessCPUTime(pid)-before[pid], 0) // a backend may have just ended
		}
		micros := used.Seconds() * 1e6 / float64(calls)
		c.micros[part], total = append(c.micros[part], micros), total+micros
	}
	c.micros["all"] = append(c.micros["all"], total)
	return float64(calls) / took.Seconds()
}

// BenchmarkSpeedAgainstToolbox also reports the CPU time of a call. cpu-ratio is the ratio that this alone would give.
func BenchmarkSpeedAgainstToolbox(b *testing.B) {
	db := harness.Postgres.Load(b, fmt.Sprintf(itemsScript, "items", itemCount))
	_, reader, _ := strings.Cut(db.Env[0], "=")
	peer, peerPID := startToolbox(b, reader)
	s := harness.Serve(b, itemsConfig(b, []string{"items"}, 10), "DSN="+reader)
	idle := memoryMiB(s, "VmRSS")
	compare := func(name, key string, ourWork, theirWork workload) {
		b.Run(name, func(b *testing.B) {
			ours := &contender{runSQLEndpoint(s, key), s.Cmd.Process.Pid, ourWork, map[string][]float64{}}
			theirs := &contender{peer, peerPID, theirWork, map[string][]float64{}}
			first, second := inTurns(speedRounds, func() float64 { return ours.round(b, db) }, func() float64 { return theirs.round(b, db) })
			reportRatio(b, "calls/s", first, second)
			for part := range ours.micros { // the first round is a warm-up
				b.ReportMetric(median(ours.micros[part][1:]), "µs-"+part)
				b.ReportMetric(median(theirs.micros[part][1:]), "µs-"+part+"-baseline")
			}
			b.ReportMetric(median(theirs.micros["all"][1:])/median(ours.micros["all"][1:]), "cpu-ratio")
		})
	}
	const byHand = " AND tenant = 1"
	compare("lookup", "staff", lookup("items", ""), lookup("items", ""))
	compare("partner_lookup", "k0", lookup("items", ""), lookup("items", byHand))
	compare("thousand_rows", "k0", thousandRows("", 2), thousandRows(byHand, 1))
	b.Run("memory", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(idle, "MB-idle")
		b.ReportMetric(memoryMiB(s, "VmHWM"), "MB-peak")
	})
}

func BenchmarkSpeedAtTenTimesTheRows(b *testing.B) {
	_, reader := harness.PostgresDatabase(b, fmt.Sprintf(itemsScript, "items", itemCount)+fmt.Sprintf(itemsScript, "many", 10*itemCount))
	e := runSQLEndpoint(harness.Serve(b, itemsConfig(b, []string{"items", "many"}, 1), "DSN="+reader), "k0")
	compareRates(b, "lookup", e, e, lookup("many", ""), lookup("items", ""))
	const mayFail = " AND 100 / parent >= 0"
	compareRates(b, "lookup_behind_the_barrier", e, e, lookup("many", mayFail), lookup("items", mayFail))
	compareRates(b, "correlated", e, e, correlatedLookup("many"), correlatedLookup("items"))
}

func BenchmarkSpeedOfALargeConfiguration(b *testing.B) {
	script, tables := fmt.Sprintf(itemsScript, "items", itemCount), []string{"items"}
	for i := 1; i < 2000; i++ {
		tables = append(tables, "table_"+strconv.Itoa(i))
		script += "CREATE TABLE " + tables[i] + " (id bigint, tenant int, name varchar(9), category varchar(9), price numeric(10,2), " +
			"parent bigint, created timestamptz, active boolean);"
	}
	_, reader := harness.PostgresDatabase(b, script)
	config := itemsConfig(b, tables, 10_000)
	var large *harness.Gateway
	startUp := seconds(func() { large = harness.Serve(b, config, "DSN="+reader) })
	b.Run("start", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(startUp, "s")
		b.ReportMetric(memoryMiB(large, "VmRSS"), "MB-idle")
	})
	small := harness.Serve(b, itemsConfig(b, tables[:10], 10), "DSN="+reader)
	compareRates(b, "lookup", runSQLEndpoint(large, "k9999"), runSQLEndpoint(small, "k9"), lookup("items", ""), lookup("items", ""))
}
