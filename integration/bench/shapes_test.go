package bench

import (
	"flag"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"warehouse-mcp/integration/harness"
)

var distinctShapes = flag.Int64("shapes", 1_000_000, "how many distinct shapes BenchmarkDistinctShapes sends")

// BenchmarkDistinctShapes has ten keys in turn send lookups that are all of different shapes. Every fourth comes again, so that
// Postgres prepares it. It fails if the gateway or Postgres's backends end with a quarter more memory than they had halfway.
func BenchmarkDistinctShapes(b *testing.B) {
	const keys, maxGrowth = 10, 1.25
	harness.NeedProc(b)
	d := harness.Postgres.Load(b, fmt.Sprintf(itemsScript, "items", itemCount))
	s := harness.Serve(b, itemsConfig(b, []string{"items"}, keys), d.Env[0][len("TEST_"):])
	var calls atomic.Int64
	shapeOf := func(call int64) int64 { return call * 4 / 5 }
	work := func(random int) (harness.Args, func([]byte) bool) {
		id := 1 + random%visibleItems
		sql := fmt.Sprintf("SELECT name AS n%d FROM items WHERE id = %d", shapeOf(calls.Add(1)), id)
		return harness.Args{"sql": sql}, replyHolds(itemName(id))
	}
	var gateway, backends [keys]float64
	for key := range keys {
		for shapeOf(calls.Load()) < *distinctShapes*int64(key+1)/keys {
			keepBusy(b, runSQLEndpoint(s, "k"+strconv.Itoa(key)), work, speedConnections, 200*time.Millisecond)
		}
		gateway[key] = harness.MemoryMB(s.Cmd.Process.Pid, "VmHWM")
		sessions := d.Sessions(b, "true")
		for _, pid := range sessions {
			backends[key] += harness.MemoryMB(pid, "RssAnon") / float64(len(sessions))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(shapeOf(calls.Load())), "shapes")
	for name, mb := range map[string][keys]float64{"gateway": gateway, "backend": backends} {
		halfway, end := mb[keys/2-1], mb[keys-1]
		b.ReportMetric(halfway, "MB-"+name+"-halfway")
		b.ReportMetric(end, "MB-"+name)
		if end > maxGrowth*halfway {
			b.Errorf("the %s's memory grew: %.1f MB", name, mb)
		}
	}
}
