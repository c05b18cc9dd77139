package tracing

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"warehouse-mcp/pkg/internal/fault"
)

// Query is one attempt to run a statement. It becomes two spans under its call's: the wait for a connection, and the
// query. Both are made at the end, since only then is it known where the wait ended. It is nil for a call that is not traced.
type Query struct {
	call               *Call
	connection, system string
	began              time.Time

	// mu is for a backend that works on goroutines of its own.
	mu sync.Mutex
	// sent is when the wait ended. It is zero until then.
	sent time.Time
	// connected is set once the pool has given a connection. A wait for a second one is part of the query.
	connected bool
}

type queryKey struct{}

// StartQuery begins the wait. system is the engine's db.system.name. Give the context to the backend.
func (c *Call) StartQuery(ctx context.Context, connection, system string) (context.Context, *Query) {
	if c == nil {
		return ctx, nil
	}
	q := &Query{call: c, connection: connection, system: system, began: time.Now()}
	return context.WithValue(ctx, queryKey{}, q), q
}

// Admitted ends the wait: it is the key's turn.
func (q *Query) Admitted() {
	if q != nil {
		q.sent = time.Now() // the backend does not have q yet
	}
}

// Connecting is for a backend with a pool. It resumes the wait of the query in ctx, if there is one, until Connected.
func Connecting(ctx context.Context) { notePool(ctx, false) }

// Connected ends the wait that Connecting resumed.
func Connected(ctx context.Context) { notePool(ctx, true) }

func notePool(ctx context.Context, connected bool) {
	q, traced := ctx.Value(queryKey{}).(*Query)
	if !traced {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.connected:
	case connected:
		q.sent, q.connected = time.Now(), true
	default:
		q.sent = time.Time{}
	}
}

// End takes an empty code for a query that was answered. One that got no connection has only the span of its wait.
func (q *Query) End(code fault.Code) {
	if q == nil {
		return
	}
	q.mu.Lock()
	sent, ended := q.sent, time.Now()
	q.mu.Unlock()
	const waitName = "wait for connection"
	connection := attribute.String("warehouse_mcp.connection", q.connection)
	if sent.IsZero() {
		q.record(waitName, trace.SpanKindInternal, q.began, ended, code, connection)
		return
	}
	q.record(waitName, trace.SpanKindInternal, q.began, sent, "", connection)
	q.record("query "+q.connection, trace.SpanKindClient, sent, ended, code, connection, attribute.String("db.system.name", q.system))
}

func (q *Query) record(name string, kind trace.SpanKind, from, to time.Time, code fault.Code, attributes ...attribute.KeyValue) {
	if code != "" {
		attributes = append(attributes, errorType.String(string(code)))
	}
	_, span := q.call.tracer.Start(trace.ContextWithSpan(context.Background(), q.call.span), name,
		trace.WithSpanKind(kind), trace.WithTimestamp(from))
	span.SetAttributes(attributes...)
	setStatus(span, code)
	span.End(trace.WithTimestamp(to))
}
