package tracing

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/observe/audit"
)

func recordingTracer(t *testing.T) (*Tracer, *tracetest.SpanRecorder) {
	setVariables(t)
	spans := tracetest.NewSpanRecorder()
	return newTracer("1", spans), spans
}

func TestACallThatIsNotTracedAllocatesNothing(t *testing.T) {
	var off *Tracer
	record, ctx := &audit.Call{}, t.Context()
	allocations := testing.AllocsPerRun(10, func() {
		call := off.StartCall(record, off.ClientOf(ctx))
		ctx, query := call.StartQuery(ctx, "main", "sqlite")
		query.Admitted()
		Connecting(ctx)
		Connected(ctx)
		query.End("")
		call.End(record)
	})
	if allocations != 0 || record.TraceID != "" {
		t.Errorf("%v allocations, and the trace %q", allocations, record.TraceID)
	}
}

func TestWhereTheWaitEnds(t *testing.T) {
	for steps, want := range map[string]string{
		"late":                               "wait for connection: busy",
		"admitted late":                      "wait for connection: ; query main (late): busy",
		"admitted connecting":                "wait for connection: busy",
		"admitted connecting late connected": "wait for connection: ; query main: busy",
		"admitted connecting connected late connecting": "wait for connection: ; query main (late): busy",
		"admitted connecting connected late connected":  "wait for connection: ; query main (late): busy",
	} {
		tracer, spans := recordingTracer(t)
		ctx, query := tracer.StartCall(&audit.Call{}, nil).StartQuery(t.Context(), "main", "sqlite")
		if trace.SpanContextFromContext(ctx).IsValid() {
			t.Fatal("a backend's library would find the span")
		}
		var late time.Time
		for step := range strings.FieldsSeq(steps) {
			time.Sleep(time.Millisecond)
			map[string]func(){
				"admitted": query.Admitted, "connecting": func() { Connecting(ctx) }, "connected": func() { Connected(ctx) },
				"late": func() { late = time.Now() },
			}[step]()
		}
		query.End(fault.Busy)
		var got []string
		for _, span := range spans.Ended() {
			name := span.Name()
			if span.SpanKind() == trace.SpanKindClient && span.StartTime().Before(late) {
				name += " (late)"
			}
			got = append(got, name+": "+span.Status().Description)
		}
		if got := strings.Join(got, "; "); got != want {
			t.Errorf("%s\n got %s\nwant %s", steps, got, want)
		}
	}
}

func TestASpanIsBounded(t *testing.T) {
	tracer, spans := recordingTracer(t)
	record := &audit.Call{SQL: strings.Repeat("x", 1<<20), Datasets: strings.Fields(strings.Repeat("orders ", 2000))}
	tracer.StartCall(record, nil).End(record)
	var text string
	for _, a := range spans.Ended()[0].Attributes() {
		text += a.Value.String()
	}
	if len(text) > 1024 || !strings.Contains(text, "orders") {
		t.Errorf("the attributes have %d bytes: %.5000s", len(text), text)
	}
}

type parents [2]string

func (p parents) Traceparents() (call, transport string) { return p[0], p[1] }

func TestTheTransportsParentIsLinked(t *testing.T) {
	tracer, spans := recordingTracer(t)
	const form = "00-%032x-%016x-01"
	record := &audit.Call{}
	tracer.StartCall(record, parents{fmt.Sprintf(form, 1, 2), fmt.Sprintf(form, 3, 4)}).End(record)
	if links := spans.Ended()[0].Links(); record.TraceID != fmt.Sprintf("%032x", 1) ||
		len(links) != 1 || links[0].SpanContext.SpanID() != (trace.SpanID{7: 4}) {
		t.Errorf("the trace is %s, with the links %v", record.TraceID, links)
	}
}

func TestAnEmbeddingProgramsSpanIsTheParent(t *testing.T) {
	tracer, spans := recordingTracer(t)
	ctx, own := sdk.NewTracerProvider().Tracer("program").Start(context.Background(), "work")
	record := &audit.Call{}
	tracer.StartCall(record, tracer.ClientOf(ctx)).End(record)
	if got := spans.Ended()[0].Parent(); got.SpanID() != own.SpanContext().SpanID() {
		t.Errorf("the parent is %v", got)
	}
}
