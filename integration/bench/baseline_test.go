package bench

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

var (
	workloadTime = flag.Duration("workload-time", 20*time.Second, "about how long BenchmarkAgainstBaseline measures each workload")
	turnTime     = flag.Duration("turn", 50*time.Millisecond, "how long one build is kept busy before it is the other's turn")
	tpchScale    = flag.Float64("tpch-scale", 0.1, "the scale factor of TPC-H in BenchmarkAgainstBaseline")
)

const (
	// tolerance is the ratio up to which this build counts as no slower.
	tolerance = 1.05
	// baselineConnections keeps the cores busy with short calls, without a long queue at the end of a turn.
	baselineConnections = 4
)

// baselineBinary returns the other build of warehouse-mcp to compare with, or skips.
func baselineBinary(b *testing.B) string {
	baseline := os.Getenv("WAREHOUSE_MCP_TEST_BASELINE")
	if baseline == "" {
		b.Skip("WAREHOUSE_MCP_TEST_BASELINE does not name another build of warehouse-mcp")
	}
	return baseline
}

// BenchmarkAgainstBaseline runs this build and the baseline side by side, on the same databases. They take short turns in the
// order ABBA, so that a change in the machine's speed meets both alike. Each ratio is this build's time over the baseline's.
func BenchmarkAgainstBaseline(b *testing.B) {
	c := &comparison{baseline: baselineBinary(b)}
	for _, e := range harness.LocalEngines {
		b.Run("calls/"+e.Name, func(b *testing.B) { c.shortCalls(b, e) })
		b.Run("redaction/"+e.Name, func(b *testing.B) { c.redaction(b, e) })
	}
	b.Run("tpch/duckdb", func(b *testing.B) { c.tpch(b, tpchOnDuckDB(b, *tpchScale)) })
	b.Run("tpch/postgres", func(b *testing.B) { c.tpch(b, tpchOnPostgres(b, *tpchScale)) })
	c.print(b)
}

func (c *comparison) print(b *testing.B) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nworkload\trounds\twall time, median [95%]\tof totals\tCPU time, median [95%]\tof totals\tverdict")
	fmt.Fprintln(table, strings.Join(c.report, "\n"))
	harness.NoError(b, table.Flush())
}

// comparison collects one line of the final table for each workload.
type comparison struct {
	baseline string
	report   []string
}

// serveBoth starts this build and then the baseline.
func (c *comparison) serveBoth(b *testing.B, db harness.Database, config string) [2]*harness.Gateway {
	file := db.ConfigFile(b, config)
	return [2]*harness.Gateway{harness.Serve(b, file, db.Env...), harness.ServeBinary(b, c.baseline, file, db.Env...)}
}

// portableItemsScript makes the rows of itemsScript on DuckDB and SQLite, all at one time.
const portableItemsScript = `
CREATE TABLE items (id integer PRIMARY KEY, tenant int, name text, category text, price decimal(10,2), parent bigint,
  created timestamp, active boolean);
INSERT INTO items WITH RECURSIVE k(j) AS (SELECT 0 UNION ALL SELECT j + 1 FROM k WHERE j < 999),
  n(i) AS (SELECT a.j * 1000 + b.j + 1 FROM k a, k b WHERE a.j * 1000 < %d)
SELECT i, CASE WHEN i <= %d THEN 1 ELSE 2 END, 'item-' || i || '-x', 'category ' || (i %% 20), i %% 9973 / 100.0, 1 + (i - i %% 10) / 10,
  '2026-01-01 00:00:00', i %% 3 = 0 FROM n ORDER BY i`

func (c *comparison) shortCalls(b *testing.B, e harness.Engine) {
	script := fmt.Sprintf(itemsScript, "items", itemCount)
	if e.NewFile != nil {
		script = fmt.Sprintf(portableItemsScript, itemCount, visibleItems)
	}
	gateways := c.serveBoth(b, e.Load(b, script), itemsLimits+`
datasets:
  - {name: items, table: items, columns: `+itemsColumns+`, metrics: [{name: n, sql: count(*)}, {name: worth, sql: sum(price)}]}
roles: [{name: staff, datasets: "*"}, {name: partner, datasets: "*", row_filters: {items: tenant = :tenant}}]
keys:`+harness.KeyEntry("staff", "staff", "")+harness.KeyEntry("partner", "partner", "attributes: {tenant: 1}"))
	run := func(name, key, tool string, work workload) {
		c.measure(b, name, gateways, 1, func(s *harness.Gateway, _ int) (int, time.Duration) {
			return keepBusy(b, toolEndpoint{s.Address(), key, tool, typeScriptRevision}, work, baselineConnections, *turnTime)
		})
	}
	run("lookup_unfiltered", "staff", "warehouse_run_sql", lookup("items", ""))
	run("lookup_filtered", "partner", "warehouse_run_sql", lookup("items", ""))
	run("thousand_rows", "partner", "warehouse_run_sql", thousandRows("", 2))
	run("metrics", "partner", "warehouse_query_metrics", metricsByCategory)
}

// metricsByCategory groups 200 rows into the 20 categories.
func metricsByCategory(random int) (harness.Args, func([]byte) bool) {
	id := 1 + random%(visibleItems-200)
	filters := append(harness.Where("id", ">=", id), harness.Where("id", "<", id+200)...)
	return harness.Args{"dataset": "items", "metrics": []string{"n", "worth"}, "dimensions": []string{"category"}, "filters": filters},
		replyHolds(`"row_count":20,`)
}

// redaction has the engine redact the demo's comments, and the gateway a result full of addresses.
func (c *comparison) redaction(b *testing.B, e harness.Engine) {
	texts := slices.Concat(contacts(b)[:200], demoComments(b)[:2000])
	config := harness.ReplaceEach(b, fixture.NotesConfig, "limits: {", "limits: {requests_per_minute: 100000000, ")
	gateways := c.serveBoth(b, e.Load(b, fixture.NotesScript(texts)), config)
	work := fixedSQL("SELECT note, unmarked FROM notes", "Write to [email] or ring [phone]")
	c.measure(b, "notes", gateways, 1, func(s *harness.Gateway, _ int) (int, time.Duration) {
		return keepBusy(b, runSQLEndpoint(s, "analyst"), work, 1, *turnTime)
	})
}

// tpch gives each round one of the 22 queries.
func (c *comparison) tpch(b *testing.B, data tpchData) {
	gateways := c.serveBoth(b, data.db, data.config)
	for _, role := range []string{"unfiltered", "filtered"} {
		c.measure(b, role, gateways, len(data.queries), func(s *harness.Gateway, round int) (int, time.Duration) {
			return keepBusy(b, runSQLEndpoint(s, role), fixedSQL(data.queries[round%len(data.queries)], `"row_count":`), 1, 0)
		})
	}
}

// turn keeps one gateway busy for a moment.
type turn func(s *harness.Gateway, round int) (calls int, took time.Duration)

// measure runs rounds of four turns, in whole cycles of that many rounds, until the workload's time is up.
func (c *comparison) measure(b *testing.B, name string, gateways [2]*harness.Gateway, cycle int, take turn) {
	b.Run(name, func(b *testing.B) {
		// This fills the pools, and starts the children.
		for range 3 {
			take(gateways[0], 0)
			take(gateways[1], 0)
		}
		var wall, cpu pairedSamples
		began := time.Now()
		for round := 0; round < minSamples || round%cycle != 0 || time.Since(began) < *workloadTime; round++ {
			var wallPerCall, cpuPerCall [2]float64
			// The first turn of a round may meet cold caches, so each build has it as often.
			first := (round + round/cycle*(1-cycle%2)) % 2
			for _, i := range []int{first, 1 - first, 1 - first, first} {
				before := gateways[i].CPUTime()
				calls, took := take(gateways[i], round)
				wallPerCall[i] += took.Seconds() / float64(calls)
				cpuPerCall[i] += (gateways[i].CPUTime() - before).Seconds() / float64(calls)
			}
			wall, cpu = append(wall, wallPerCall), append(cpu, cpuPerCall)
		}
		wallRatio, cpuRatio := wall.medianRatio(), cpu.medianRatio()
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(wallRatio.median, "wall-ratio")
		b.ReportMetric(cpuRatio.median, "cpu-ratio")
		_, workload, _ := strings.Cut(b.Name(), "/")
		c.report = append(c.report, fmt.Sprintf("%s\t%d\t%s\t%.3f\t%s\t%.3f\t%s",
			workload, len(wall), wallRatio, wall.ratioOfTotals(), cpuRatio, cpu.ratioOfTotals(), verdict(wallRatio, cpuRatio)))
	})
}

func verdict(wall, cpu estimate) string {
	switch {
	case max(wall.low, cpu.low) > tolerance:
		return "SLOWER"
	case max(wall.high, cpu.high) <= tolerance:
		return "at most 5% slower"
	}
	return "undecided"
}
