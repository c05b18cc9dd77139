package gateway

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/trace"

	"warehouse-mcp/pkg/config"
)

func TestAnEmbeddedGatewayTracesOnlyIfAsked(t *testing.T) {
	traceID := trace.TraceID([]byte("sixteen letters!"))
	var batches atomic.Int32
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, traceID[:]) {
			batches.Add(1)
		}
	}))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", collector.URL)
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/protobuf")
	ctx := trace.ContextWithSpanContext(t.Context(),
		trace.NewSpanContext(trace.SpanContextConfig{TraceID: traceID, SpanID: trace.SpanID{1}, TraceFlags: trace.FlagsSampled}))
	getenv, global := func(string) string { return "" }, otel.GetTracerProvider()
	cfg, err := config.Load(filepath.Join(openShop(t).dir, "shop.yaml"), getenv)
	must(t, err)
	cfg.AuditLog = ""

	for _, traces := range []bool{false, true} {
		g, err := New(ctx, cfg, Options{Getenv: getenv, Stderr: io.Discard, Traces: traces})
		must(t, err)
		_, err = g.Query(ctx, Identity{}, "SELECT id FROM orders", "")
		must(t, err)
		must(t, g.Close())
		if arrived := batches.Load() > 0; arrived != traces {
			t.Errorf("with Traces %v, %d batches had the program's trace", traces, batches.Load())
		}
	}
	if otel.GetTracerProvider() != global {
		t.Error("the gateway replaced the program's tracer provider")
	}
}
