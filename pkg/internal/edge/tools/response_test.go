package tools

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/query"
)

func TestAReplyIsTheSameInPiecesOfAnySize(t *testing.T) {
	r := response{body: []byte(`{"a":{"text":"`), content: []byte(table), between: `","structured":`}
	var decoded struct {
		A struct {
			Text       string
			Structured json.RawMessage
		}
	}
	must(t, json.Unmarshal(r.whole(), &decoded))
	if decoded.A.Text != table || string(decoded.A.Structured) != table || len(r.whole()) != r.size() {
		t.Fatalf("got %s, of a size of %d", r.whole(), r.size())
	}
	for size := 2; size <= r.size(); size++ {
		var out bytes.Buffer
		last, err := r.writeAllButLast(&out, make([]byte, 0, size))
		if err != nil || len(last) == 0 || out.String()+string(last) != string(r.whole()) {
			t.Fatalf("pieces of %d give %s and %s, %v", size, &out, last, err)
		}
	}
}

// failingAudit panics where the server would audit a refusal, also that of an earlier panic.
type failingAudit struct{ *recorder }

func (failingAudit) Refuse(query.Call, error) error { panic("a secret") }

func TestAPanicOutsideAToolCostsOneMessageOverStdio(t *testing.T) {
	_, service := newServer(config.ToolsetWarehouse)
	var log strings.Builder
	s := New(&config.Config{Toolset: config.ToolsetWarehouse}, failingAudit{service}, "1", slog.New(slog.NewTextHandler(&log, nil)))
	caller := *analyst
	caller.Limits.MaxConcurrent = 1
	caller.Recheck = func() error { return nil }
	out := pipe(t, s, &caller, sqlCall(1, "panic")+"\n"+sqlCall(2, "q"))
	caller.Recheck = func() error { panic("a secret") }
	out += pipe(t, s, &caller, "[]\n"+sqlCall(3, "q"))
	if strings.Count(out, "internal: ") != 3 || strings.Count(out, "structuredContent") != 1 || strings.Contains(out+log.String(), "secret") {
		t.Errorf("got %s\nlog: %s", out, &log)
	}
}
