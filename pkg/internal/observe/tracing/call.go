package tracing

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/observe/audit"
)

const (
	// maxDatasets bounds the memory of a span in the queue.
	maxDatasets = 64
	methodName  = "tools/call"
	errorType   = attribute.Key("error.type")
)

// Call is the span of one tool call, by OpenTelemetry's conventions for MCP. It is nil for a call that is not traced.
type Call struct {
	tracer trace.Tracer
	span   trace.Span
}

// StartCall begins the span of the call that record is about, and sets record.TraceID if it is sampled. client may be nil.
func (t *Tracer) StartCall(record *audit.Call, client Client) *Call {
	if t == nil {
		return nil
	}
	parent, links := parentOf(client)
	_, span := t.tracer.Start(trace.ContextWithSpanContext(context.Background(), parent), methodName+" "+record.Tool,
		trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(record.Time), trace.WithLinks(links...))
	if !span.IsRecording() {
		return nil
	}
	record.TraceID = span.SpanContext().TraceID().String()
	return &Call{tracer: t.tracer, span: span}
}

// End takes the record as it was audited. More people read traces than audit logs, so it leaves out who called, and
// the SQL, whose aliases and unknown names are the caller's own text.
func (c *Call) End(record *audit.Call) {
	if c == nil {
		return
	}
	attributes := append(make([]attribute.KeyValue, 0, 12),
		attribute.String("mcp.method.name", methodName),
		attribute.String("gen_ai.operation.name", "execute_tool"),
		attribute.String("gen_ai.tool.name", record.Tool),
		attribute.String("warehouse_mcp.request_id", record.RequestID),
		attribute.String("warehouse_mcp.role", record.Role),
		attribute.Int("warehouse_mcp.rows", record.Rows),
	)
	if datasets := record.Datasets; len(datasets) > 0 {
		attributes = append(attributes, attribute.StringSlice("warehouse_mcp.datasets", datasets[:min(len(datasets), maxDatasets)]))
	}
	if record.SQL != "" {
		digest := sha256.Sum256([]byte(record.SQL))
		attributes = append(attributes, attribute.String("warehouse_mcp.sql_sha256", hex.EncodeToString(digest[:])))
	}
	if record.BytesProcessed > 0 {
		attributes = append(attributes, attribute.Int64("warehouse_mcp.bytes_processed", record.BytesProcessed))
	}
	if record.Code != "" {
		attributes = append(attributes, errorType.String("tool_error"), attribute.String("warehouse_mcp.code", string(record.Code)))
	}
	c.span.SetAttributes(attributes...)
	setStatus(c.span, record.Code)
	c.span.End()
}

func setStatus(span trace.Span, code fault.Code) {
	if code != "" {
		span.SetStatus(codes.Error, string(code))
	}
}
