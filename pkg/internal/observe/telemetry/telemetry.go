// Package telemetry owns the Prometheus metrics. Every label takes its values
// from the configuration or from a fixed list, never from a caller.
package telemetry

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"warehouse-mcp/pkg/internal/fault"
)

const (
	// codeOK labels a call that was answered, and a reload that took effect.
	codeOK        = "ok"
	resultInvalid = "invalid"
)

// Metrics holds one gateway's metrics. It is safe for concurrent use.
type Metrics struct {
	registry      *prometheus.Registry
	handler       http.Handler
	calls         *prometheus.CounterVec
	duration      *prometheus.HistogramVec
	rows          *prometheus.CounterVec
	throttled     *prometheus.CounterVec
	cacheHits     prometheus.Counter
	cacheMisses   prometheus.Counter
	failedLogins  prometheus.Counter
	auditFailures prometheus.Counter
	traceFailures prometheus.Counter
	reloads       *prometheus.CounterVec
	configValid   prometheus.Gauge
	connections   *connectionCollector
	redis         *redisCollector
	keys          *keyCollector
}

// New returns metrics in a registry of their own.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	connections, redis := newConnectionCollector(), &redisCollector{}
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		connections,
		redis,
	)
	factory := promauto.With(registry)
	m := &Metrics{
		registry:    registry,
		handler:     promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		connections: connections,
		redis:       redis,
		calls: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "warehouse_mcp_calls_total",
			Help: "Tool calls, by outcome: ok, or the code of the refusal.",
		}, []string{"role", "tool", "code"}),
		duration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "warehouse_mcp_call_duration_seconds",
			Help:    "Time taken by tool calls.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 20, 60},
		}, []string{"role", "tool"}),
		rows: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "warehouse_mcp_rows_returned_total",
			Help: "Rows returned to callers.",
		}, []string{"role", "tool"}),
		throttled: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "warehouse_mcp_throttled_requests_total",
			Help: "Requests refused for being past their key's rate.",
		}, []string{"role"}),
		cacheHits: factory.NewCounter(prometheus.CounterOpts{
			Name: "warehouse_mcp_query_cache_hits_total",
			Help: "Statements whose shape had been compiled before.",
		}),
		cacheMisses: factory.NewCounter(prometheus.CounterOpts{
			Name: "warehouse_mcp_query_cache_misses_total",
			Help: "Statements that had to be parsed.",
		}),
		failedLogins: factory.NewCounter(prometheus.CounterOpts{
			Name: "warehouse_mcp_failed_logins_total",
			Help: "Requests with a missing or refused key or token.",
		}),
		auditFailures: factory.NewCounter(prometheus.CounterOpts{
			Name: "warehouse_mcp_audit_failures_total",
			Help: "Calls whose audit line could not be written.",
		}),
		traceFailures: factory.NewCounter(prometheus.CounterOpts{
			Name: "warehouse_mcp_trace_export_failures_total",
			Help: "Spans that did not reach the collector.",
		}),
		reloads: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "warehouse_mcp_config_reloads_total",
			Help: "Reloads of the configuration, by result: ok or invalid.",
		}, []string{"result"}),
		configValid: factory.NewGauge(prometheus.GaugeOpts{
			Name: "warehouse_mcp_config_valid",
			Help: "0 while the latest configuration is refused and an earlier one is served, else 1.",
		}),
	}
	m.keys = &keyCollector{}
	registry.MustRegister(m.keys)
	// A series that starts at 0 lets an alert see its first step.
	m.reloads.WithLabelValues(codeOK)
	m.reloads.WithLabelValues(resultInvalid)
	m.configValid.Set(1)
	return m
}

// ObserveCall records a finished call. Code is empty if it was answered. Tool
// must come from a fixed list.
func (m *Metrics) ObserveCall(role, tool string, code fault.Code, elapsed time.Duration, rows int) {
	if code == "" {
		code = codeOK
	}
	m.calls.WithLabelValues(role, tool, string(code)).Inc()
	m.duration.WithLabelValues(role, tool).Observe(elapsed.Seconds())
	m.rows.WithLabelValues(role, tool).Add(float64(rows))
}

// ObserveQueryCache counts a statement that was looked for in the cache of compiled shapes.
func (m *Metrics) ObserveQueryCache(hit bool) {
	if hit {
		m.cacheHits.Inc()
	} else {
		m.cacheMisses.Inc()
	}
}

// FailedLogin counts a request without a valid credential.
func (m *Metrics) FailedLogin() { m.failedLogins.Inc() }

// Throttled counts a request that was past its key's rate.
func (m *Metrics) Throttled(role string) { m.throttled.WithLabelValues(role).Inc() }

// AuditFailed counts a call whose audit line could not be written.
func (m *Metrics) AuditFailed() { m.auditFailures.Inc() }

// SpansLost counts spans that did not reach the collector.
func (m *Metrics) SpansLost(spans int) { m.traceFailures.Add(float64(spans)) }

// Reloaded counts a configuration that took effect.
func (m *Metrics) Reloaded() {
	m.configValid.Set(1)
	m.reloads.WithLabelValues(codeOK).Inc()
}

// ReloadRefused counts a configuration that was invalid.
func (m *Metrics) ReloadRefused() {
	m.configValid.Set(0)
	m.reloads.WithLabelValues(resultInvalid).Inc()
}

// Handler serves the metrics to anyone who reaches it.
func (m *Metrics) Handler() http.Handler { return m.handler }
