package bench

import (
	"testing"
	"time"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

// BenchmarkRevocation times how long a removed key is still served. It fails above ten seconds.
func BenchmarkRevocation(b *testing.B) {
	for name, revoke := range fixture.RevocationScenarios {
		b.Run(name, func(b *testing.B) {
			g := fixture.NewTicketsGateway(b).Start(b)
			revoke(b, g)
			took := seconds(func() { g.AwaitRevocation(b, "globex") })
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took, "s")
			if took > 10 {
				b.Errorf("the key was served for %.1f s, at load %.1f", took, harness.LoadAverage())
			}
		})
	}
}

func BenchmarkCancellation(b *testing.B) {
	for _, e := range harness.WithMySQL(harness.LocalEnginesAndPgBouncer) {
		for _, transport := range fixture.ForeverTransports {
			b.Run(e.Name+"/"+transport.Name, func(b *testing.B) {
				r, begin := transport.Serve(b, e.Load(b, fixture.NumbersScript))
				var slowest time.Duration
				for b.Loop() {
					slowest = max(slowest, fixture.AbandonOneOfTwo(b, r, begin))
				}
				b.ReportMetric(slowest.Seconds(), "s-to-end")
				b.ReportMetric(harness.LoadAverage(), "load")
				if slowest > 2*time.Second {
					b.Errorf("a query went on for %s, at load %.1f", slowest, harness.LoadAverage())
				}
			})
		}
	}
}

func BenchmarkExpensiveQueries(b *testing.B) {
	const grace, maxMB = time.Second, 300
	for _, e := range harness.LocalEnginesAndPgBouncer {
		b.Run(e.Name, func(b *testing.B) {
			r := fixture.ServeForExpensiveQueries(b, e)
			var slowest, slowestSteady time.Duration
			for b.Loop() {
				for _, q := range fixture.ExpensiveQueries(e) {
					heavy, steady := q.SendConcurrently(b, r)
					slowest, slowestSteady = max(slowest, heavy), max(slowestSteady, steady)
					if testing.Verbose() || heavy > fixture.ShortTimeout+grace {
						b.Logf("%s: %.2f s, the other key %.2f s, peak so far %.0f MB", q.Name, heavy.Seconds(), steady.Seconds(),
							harness.MemoryMB(r.Cmd.Process.Pid, "VmHWM"))
					}
				}
			}
			peak := harness.MemoryMB(r.Cmd.Process.Pid, "VmHWM")
			b.ReportMetric((slowest - fixture.ShortTimeout).Seconds(), "s-past-timeout")
			b.ReportMetric(slowestSteady.Seconds(), "s-other-key")
			b.ReportMetric(peak, "peak-MB")
			b.ReportMetric(harness.LoadAverage(), "load")
			if slowest > fixture.ShortTimeout+grace || peak == 0 || peak > maxMB {
				b.Errorf("the slowest reply took %s and the peak was %.0f MB, at load %.1f", slowest, peak, harness.LoadAverage())
			}
		})
	}
}
