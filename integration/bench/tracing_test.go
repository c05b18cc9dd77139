package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

// BenchmarkSpeedOfTracing gives the time of a key lookup that is traced, over that of one that is not. Its working
// collector discards what it reads, since a real one would take its share of the cores.
func BenchmarkSpeedOfTracing(b *testing.B) {
	working := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer working.Close()
	_, reader := harness.PostgresDatabase(b, fmt.Sprintf(itemsScript, "items", itemCount))
	config := itemsConfig(b, []string{"items"}, 0)
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT="
	c := &comparison{}
	for _, traced := range []struct {
		name string
		env  []string
	}{
		{"every_call", []string{endpoint + working.URL}},
		{"one_in_a_hundred", []string{endpoint + working.URL, "OTEL_TRACES_SAMPLER=traceidratio", "OTEL_TRACES_SAMPLER_ARG=0.01"}},
		{"broken_collector", []string{endpoint + testenv.BrokenCollector(b)}},
		{"hung_collector", []string{endpoint + testenv.HungCollector(b)}},
	} {
		b.Run(traced.name, func(b *testing.B) {
			gateways := [2]*harness.Gateway{
				harness.Serve(b, config, append(traced.env, "DSN="+reader)...), harness.Serve(b, config, "DSN="+reader),
			}
			c.measure(b, "lookup", gateways, 1, func(s *harness.Gateway, _ int) (int, time.Duration) {
				return keepBusy(b, runSQLEndpoint(s, "staff"), lookup("items", ""), baselineConnections, *turnTime)
			})
			b.Run("memory", func(b *testing.B) {
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(memoryMiB(gateways[0], "VmHWM"), "MB-peak")
				b.ReportMetric(memoryMiB(gateways[1], "VmHWM"), "MB-peak-baseline")
			})
		})
	}
	c.print(b)
}
