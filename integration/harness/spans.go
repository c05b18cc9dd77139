package harness

import (
	"encoding/json"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
)

// Span is the part of a span in OTLP's JSON that tests compare.
type Span struct {
	TraceID, SpanID, ParentSpanID, Name string
	Kind                                int
	Start                               int64 `json:"startTimeUnixNano,string"`
	End                                 int64 `json:"endTimeUnixNano,string"`
	Attributes                          Attributes
	Status                              struct{ Code int }
	// Resource has the attributes of the process that sent it.
	Resource Attributes `json:"-"`
}

// Attributes holds those that are text or integers.
type Attributes map[string]string

func (a *Attributes) UnmarshalJSON(data []byte) error {
	var list []struct {
		Key   string
		Value struct{ StringValue, IntValue string }
	}
	err := json.Unmarshal(data, &list)
	*a = Attributes{}
	for _, attribute := range list {
		(*a)[attribute.Key] = attribute.Value.StringValue + attribute.Value.IntValue
	}
	return err
}

// Spans is what a collector received.
type Spans []Span

// ReceivedSpans decodes what a collector has received from gateways that have stopped.
func ReceivedSpans(t testing.TB, collector *testenv.CollectorServer) (spans Spans) {
	t.Helper()
	for line := range strings.Lines(collector.Received(t)) {
		var batch struct {
			ResourceSpans []struct {
				Resource   struct{ Attributes Attributes }
				ScopeSpans []struct{ Spans Spans }
			}
		}
		NoError(t, json.Unmarshal([]byte(line), &batch))
		for _, process := range batch.ResourceSpans {
			for _, scope := range process.ScopeSpans {
				for _, span := range scope.Spans {
					span.Resource = process.Resource.Attributes
					spans = append(spans, span)
				}
			}
		}
	}
	return spans
}

// Under gives the children of a span, in the order in which they ended. The roots are under "".
func (s Spans) Under(spanID string) (children Spans) {
	for _, span := range s {
		if span.ParentSpanID == spanID {
			children = append(children, span)
		}
	}
	return children
}
