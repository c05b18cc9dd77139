// Package tracing owns the OpenTelemetry spans of a call, and their way to a collector.
//
// A span holds nothing that an audit line may not, so its attributes come from the call's audit record. No other library
// may add spans: BigQuery's client would put URLs and error texts in them. So nothing here is global, and no context
// that leaves this package has a span where OpenTelemetry looks for one.
package tracing

import (
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

const (
	serviceName = "warehouse-mcp"
	// flushTime is how long Close waits for the collector.
	flushTime = 2 * time.Second
)

// Tracer records calls. A nil Tracer records none, at no cost.
type Tracer struct {
	provider *sdk.TracerProvider
	tracer   trace.Tracer
}

// Start reads OpenTelemetry's variables from the process's environment, as the SDK does. It returns nil if they name no
// collector, or cannot be followed, which it logs: traces are no reason to stop serving. It does not wait for the
// collector. countLost is told of the spans that do not reach it.
func Start(version string, log *slog.Logger, countLost func(spans int)) *Tracer {
	settings, err := readSettings()
	var spans *queue
	if settings != nil {
		spans, err = newQueue(settings, log, countLost)
	}
	if err != nil {
		log.Error("traces are off", "error", err)
	}
	if spans == nil {
		return nil
	}
	log.Info("sending traces", "collector", settings.endpoint.Host, "protocol", settings.protocol)
	return newTracer(version, spans)
}

func newTracer(version string, spans sdk.SpanProcessor) *Tracer {
	// An error costs only the attribute that it is about, and the SDK logs it in WithResource.
	service, _ := resource.New(context.Background(),
		resource.WithAttributes(attribute.String("service.name", serviceName), attribute.String("service.version", version)),
		resource.WithHost(), resource.WithTelemetrySDK(), resource.WithFromEnv())
	provider := sdk.NewTracerProvider(sdk.WithSpanProcessor(spans), sdk.WithResource(service), sdk.WithoutPanicRecording())
	return &Tracer{provider: provider, tracer: provider.Tracer(serviceName, trace.WithInstrumentationVersion(version))}
}

// Close sends the spans that are left, or gives up on them after flushTime.
func (t *Tracer) Close() {
	if t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushTime)
	defer cancel()
	_ = t.provider.Shutdown(ctx) // the queue logs what is lost
}
