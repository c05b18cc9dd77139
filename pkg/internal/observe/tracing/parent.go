package tracing

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Traceparent names the header, and the member of _meta, in which a client names its span.
const Traceparent = "traceparent"

// Client is the side that a call came from. It is asked only while traces are on. Its tracestate and baggage are
// never asked for, since they are free text.
type Client interface {
	// Traceparents gives those of the call, and of the request that carried it. Either may be empty or malformed.
	Traceparents() (call, transport string)
}

// parentOf prefers the call's own parent, and then links the transport's.
func parentOf(client Client) (trace.SpanContext, []trace.Link) {
	if client == nil {
		return trace.SpanContext{}, nil
	}
	ofCall, ofTransport := client.Traceparents()
	call, transport := parse(ofCall), parse(ofTransport)
	switch {
	case !call.IsValid():
		return transport, nil
	case transport.IsValid() && !transport.Equal(call):
		return call, []trace.Link{{SpanContext: transport}}
	}
	return call, nil
}

func parse(traceparent string) trace.SpanContext {
	if traceparent == "" {
		return trace.SpanContext{}
	}
	carrier := propagation.MapCarrier{Traceparent: strings.TrimSpace(traceparent)}
	return trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), carrier))
}

// ClientOf is for a program that embeds the gateway, and may have a span of its own in the context of its call.
func (t *Tracer) ClientOf(ctx context.Context) Client {
	if t == nil {
		return nil
	}
	return inProcess{ctx}
}

type inProcess struct{ ctx context.Context }

func (p inProcess) Traceparents() (call, transport string) {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(p.ctx, carrier)
	return carrier[Traceparent], ""
}
