package operations

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

const (
	otlpEndpoint  = "OTEL_EXPORTER_OTLP_ENDPOINT="
	clientTraceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	sqlSpan       = "tools/call warehouse_run_sql"
	waitSpan      = "wait for connection"
	// OTLP's numbers for the kind of a server's span, and for the status of one that failed.
	serverKind, errorStatus = 2, 2
)

func clientSpanID(n int) string { return fmt.Sprintf("%016x", n) }

func traceparent(n int) string { return "00-" + clientTraceID + "-" + clientSpanID(n) + "-01" }

// callSpanUnder returns the one span under the client's nth.
func callSpanUnder(t *testing.T, spans harness.Spans, n int) harness.Span {
	t.Helper()
	found := spans.Under(clientSpanID(n))
	if len(found) != 1 || found[0].TraceID != clientTraceID || found[0].Kind != serverKind {
		t.Fatalf("under the client's span %d: %+v", n, found)
	}
	return found[0]
}

// postTraced sends a message with headers, given as names and values in turn.
func postTraced(t *testing.T, g *harness.Gateway, key, message string, headers ...string) string {
	t.Helper()
	request := harness.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, g.URL+"/mcp", strings.NewReader(message)))
	request.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := harness.Bearer(key).RoundTrip(request)
	harness.NoError(t, err)
	defer response.Body.Close()
	return string(harness.Must(io.ReadAll(response.Body)))
}

// sumMessage asks for the sum of the numbers, with more members in its params.
func sumMessage(more string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"warehouse_run_sql","arguments":{"sql":"` +
		fixture.SumSQL + `"}` + more + `}}`
}

// Every value that must stay out of a span holds "planted", or is 918273645.
const (
	plantedScript = `CREATE TABLE people (id int, tenant text, email text, note text);
INSERT INTO people VALUES (1, 'planted-tenant', 'planted@x.org', 'planted note'), (918273645, 'planted-tenant', NULL, 'planted too')`
	plantedConfig = `
datasets:
  - {name: people, table: people, columns: [id, tenant, {name: email, pii: true}, note], metrics: [{name: n, sql: count(*)}]}
roles: [{name: partner, datasets: "*", row_filters: {people: tenant = :tenant}, lookups: {people: [email]}}]
keys:`
)

var plantedValue = regexp.MustCompile(`(?i).{0,80}(planted|918273645).{0,80}`)

func TestSpansArriveUnderTheClientsAndHoldNoValue(t *testing.T) {
	t.Parallel()
	systems := map[string]string{"postgres": "postgresql", "bigquery": "gcp.bigquery"}
	harness.OnEach(t, harness.WithMySQL(harness.AllEngines), func(t *testing.T, e harness.Engine) {
		collector, system := testenv.Collector(t), cmp.Or(systems[e.Kind], e.Kind)
		var sent harness.Output
		proxy := httputil.NewSingleHostReverseProxy(harness.Must(url.Parse(collector.HTTP)))
		recorder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = sent.Write(harness.Must(httputil.DumpRequest(r, true)))
			proxy.ServeHTTP(w, r)
		}))
		defer recorder.Close()
		db := e.Load(t, plantedScript)
		db.Env = append(db.Env, otlpEndpoint+recorder.URL)
		g := db.Serve(t, plantedConfig+harness.KeyEntry("planted-key", "partner", "attributes: {tenant: planted-tenant}"))

		// Each fails in the engine, whose message quotes the value.
		failing := cmp.Or(map[string]string{
			"sqlite":   "SELECT json_extract('{}', note) FROM people",
			"bigquery": "SELECT CAST(note AS INT64) FROM people",
			"mysql":    "SELECT exp(1000 + length('planted') * id) FROM people",
		}[e.Kind], "SELECT CAST(note AS int) FROM people")
		const sqlTool, metricsTool = "warehouse_run_sql", "warehouse_query_metrics"
		calls := []struct {
			tool      string
			arguments harness.Args
			code      string
			queries   bool
		}{
			{sqlTool, harness.Args{"sql": "SELECT note AS planted FROM people WHERE id = 918273645 AND note <> 'planted' -- planted"}, "", true},
			{metricsTool, harness.Args{"dataset": "people", "metrics": "n", "filters": harness.Where("email", "=", "planted@x.org")}, "", true},
			{"warehouse_describe_dataset", harness.Args{"dataset": "people"}, "", true},
			{sqlTool, harness.Args{"sql": failing}, "query_failed", true},
			{sqlTool, harness.Args{"sql": "SELECT * FROM planted"}, "unknown_dataset", false},
			{sqlTool, harness.Args{"sql": "SELECT planted 'planted"}, "syntax_error", false},
			{sqlTool, harness.Args{"planted": "planted"}, "invalid_argument", false},
			{"planted_tool", harness.Args{}, "invalid_argument", false},
		}
		client := g.Connect(t, "planted-key")
		for i, call := range calls {
			meta := mcp.Meta{"traceparent": traceparent(i + 1), "tracestate": "vendor=planted", "baggage": "user=planted"}
			_, _ = client.CallTool(t.Context(), &mcp.CallToolParams{Meta: meta, Name: call.tool, Arguments: call.arguments}) // its span tells
		}
		const list = `{"jsonrpc":"2.0","id":"planted","method":"tools/call","params":{"name":"warehouse_list_datasets"}}`
		postTraced(t, g.Gateway, "planted-key", list,
			"traceparent", traceparent(99), "tracestate", "vendor=planted", "baggage", "user=planted", "User-Agent", "planted")
		g.Stop(t)

		spans := harness.ReceivedSpans(t, collector)
		callSpanUnder(t, spans, 99)
		accounted := 1
		for i, call := range calls {
			span, tool := callSpanUnder(t, spans, i+1), strings.Replace(call.tool, "planted_tool", "unknown", 1)
			failed := call.code != ""
			if a := span.Attributes; span.Name != "tools/call "+tool || a["mcp.method.name"] != "tools/call" || a["gen_ai.tool.name"] != tool ||
				a["warehouse_mcp.code"] != call.code || (a["error.type"] == "tool_error") != failed || (span.Status.Code == errorStatus) != failed ||
				span.Resource["service.name"] != "warehouse-mcp" {
				t.Errorf("%v has the span %+v", call, span)
			}
			line := fmt.Sprintf(`"request_id":%q.*"sql_sha256":%q.*"trace_id":%q`,
				span.Attributes["warehouse_mcp.request_id"], span.Attributes["warehouse_mcp.sql_sha256"], clientTraceID)
			if !regexp.MustCompile(line).MatchString(g.AuditText()) {
				t.Errorf("%v has no audit line like %s", call, line)
			}
			children := spans.Under(span.SpanID)
			accounted += 1 + len(children)
			if (len(children) > 0) != call.queries || len(children)%2 != 0 {
				t.Fatalf("%v has the children %+v", call, children)
			}
			for pair := range slices.Chunk(children, 2) {
				wait, query := pair[0], pair[1]
				if wait.Name != waitSpan || !strings.HasPrefix(query.Name, "query ") || query.Attributes["db.system.name"] != system ||
					query.Attributes["error.type"] != call.code || !slices.IsSorted([]int64{span.Start, wait.Start, query.Start, query.End}) {
					t.Errorf("%v has the children %+v", call, pair)
				}
			}
		}
		if accounted != len(spans) {
			t.Errorf("%d of %d spans are the gateway's own: %+v", accounted, len(spans), spans)
		}
		if !strings.Contains(sent.String(), sqlSpan) {
			t.Errorf("the bytes that were sent cannot be searched: %q", &sent)
		}
		for _, leak := range plantedValue.FindAllString(sent.String(), -1) {
			t.Errorf("the collector was sent %q", leak)
		}
	})
}

func TestEveryWayOfACallFindsItsParent(t *testing.T) {
	t.Parallel()
	collector := testenv.Collector(t)
	db := harness.SQLite.Load(t, fixture.NumbersScript)
	db.Env = []string{otlpEndpoint + collector.HTTP}
	g := db.Serve(t, fixture.NumbersConfig)
	meta := func(value string) string { return `,"_meta":{"traceparent":` + value + `}` }
	quoted := func(n int) string { return `"` + traceparent(n) + `"` }
	const byTheLibrary = `,"other":1`
	malformed := []string{`""`, `"junk"`, `7`, `null`, `{}`, `["00"]`, `"00-` + strings.Repeat("0", 32) + `-0000000000000001-01"`}
	calls := [][2]string{
		{meta(quoted(1)), ""},
		{"", traceparent(2)},
		{meta(quoted(3)), traceparent(77)},
		{meta(quoted(4)) + byTheLibrary, ""},
		{byTheLibrary, traceparent(5)},
		{meta(`"junk"`), traceparent(6)},
		{meta(strings.Replace(quoted(78), `-01"`, `-00"`, 1)), ""}, // not sampled
	}
	for _, value := range malformed {
		calls = append(calls, [2]string{meta(value), value})
	}
	for _, call := range calls {
		if reply := postTraced(t, g.Gateway, "steady", sumMessage(call[0]), "traceparent", call[1]); !strings.Contains(reply, fixture.SumRows) {
			t.Errorf("%q got %s", call, reply)
		}
	}
	postTraced(t, g.Gateway, "steady", `{"method":"tools/call","params":{"_meta":{"`, "traceparent", traceparent(7))
	postTraced(t, g.Gateway, "steady", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, "traceparent", traceparent(79))
	g.Stop(t)

	stdio := harness.Run(t, db.Env, sumMessage(meta(quoted(8)))+"\n"+sumMessage(meta(quoted(9))+byTheLibrary)+"\n",
		"--config", db.ConfigFile(t, fixture.NumbersConfig), "--key", "steady").Want(t, 0, `"trace_id":"`+clientTraceID)
	if strings.Count(stdio.Stdout, fixture.SumRows) != 2 {
		t.Errorf("over stdio: %s", stdio.Stdout)
	}

	spans := harness.ReceivedSpans(t, collector)
	for n := 1; n <= 9; n++ {
		want := sqlSpan
		if n == 7 {
			want = "tools/call unknown"
		}
		if span := callSpanUnder(t, spans, n); span.Name != want {
			t.Errorf("under the client's span %d: %+v", n, span)
		}
	}
	if stray := slices.Concat(spans.Under(clientSpanID(77)), spans.Under(clientSpanID(78)), spans.Under(clientSpanID(79))); len(stray) > 0 {
		t.Errorf("unwanted spans: %+v", stray)
	}
	if roots := spans.Under(""); len(roots) != len(malformed) {
		t.Errorf("%d malformed parents began %d traces", len(malformed), len(roots))
	}
	if traced, all := strings.Count(g.AuditText(), `"trace_id"`), len(g.AuditedCalls(t)); traced != all-1 {
		t.Errorf("%d of %d audit lines name a trace, though one call was not sampled", traced, all)
	}
}

func TestTracesFollowOpenTelemetrysVariables(t *testing.T) {
	t.Parallel()
	collector := testenv.Collector(t)
	config := harness.SQLite.Load(t, fixture.NumbersScript).ConfigFile(t, fixture.NumbersConfig)
	const on = "sending traces"
	overHTTP := otlpEndpoint + collector.HTTP
	for i, c := range []struct {
		env   []string
		log   string
		spans int
	}{
		{[]string{otlpEndpoint + collector.GRPC, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc"}, on, 3},
		{[]string{overHTTP + "/", "OTEL_EXPORTER_OTLP_PROTOCOL=HTTP/JSON", "OTEL_EXPORTER_OTLP_COMPRESSION=gzip"}, on, 3},
		{[]string{otlpEndpoint + testenv.BrokenCollector(t), "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=" + collector.HTTP + "/v1/traces"}, on, 3},
		{[]string{overHTTP, "OTEL_TRACES_SAMPLER=always_off"}, on, 0},
		{[]string{overHTTP, "OTEL_SDK_DISABLED=TRUE"}, "", 0},
		{[]string{overHTTP, "OTEL_EXPORTER_OTLP_PROTOCOL=thrift"}, `traces are off.*OTEL_EXPORTER_OTLP_PROTOCOL.*thrift`, 0},
		{[]string{overHTTP, "OTEL_EXPORTER_OTLP_HEADERS=Authorization: Bearer planted"}, `traces are off.*entry 1 of \w+_HEADERS`, 0},
	} {
		service, before := fmt.Sprint("gateway-", i), len(harness.ReceivedSpans(t, collector))
		env := append([]string{"OTEL_SERVICE_NAME=" + service, "OTEL_RESOURCE_ATTRIBUTES=team=data%20platform"}, c.env...)
		out := harness.Run(t, env, sumMessage("")+"\n", "--config", config, "--key", "steady").Want(t, 0, `\[\[2001000]]`, c.log)
		spans := harness.ReceivedSpans(t, collector)[before:]
		if len(spans) != c.spans || strings.Contains(out.Stderr, "trace_id") != (c.spans > 0) || strings.Contains(out.Stderr, "planted") {
			t.Errorf("%q gave %d spans, and the log:\n%s", c.env, len(spans), out.Stderr)
		}
		for _, span := range spans {
			if span.Resource["service.name"] != service || span.Resource["team"] != "data platform" {
				t.Errorf("%q gave the resource %v", c.env, span.Resource)
			}
		}
	}
}

func TestATraceShowsTheWaitForAConnection(t *testing.T) {
	t.Parallel()
	collector := testenv.Collector(t)
	db := harness.Postgres.Load(t, fixture.NumbersScript)
	db.Settings, db.Env = db.Settings+", max_connections: 1", append(db.Env, otlpEndpoint+collector.HTTP)
	g := db.Serve(t, fixture.NumbersConfig)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	slow := g.BeginSQL(ctx, "heavy", fixture.ForeverSQL)
	g.AwaitBusyProcess(t)
	waiting := g.BeginSQL(t.Context(), "heavy", fixture.SumSQL)
	time.Sleep(300 * time.Millisecond)
	freed := time.Now().UnixNano()
	cancel()
	<-slow
	if reply := <-waiting; !strings.Contains(reply, fixture.SumRows) {
		t.Fatal(reply)
	}
	g.Stop(t)
	spans := harness.ReceivedSpans(t, collector)
	answered := slices.IndexFunc(spans, func(s harness.Span) bool { return s.Name == sqlSpan && s.Status.Code != errorStatus })
	if answered < 0 {
		t.Fatalf("no span of an answered call: %+v", spans)
	}
	if children := spans.Under(spans[answered].SpanID); len(children) != 2 || children[0].End < freed || children[1].Start < freed {
		t.Errorf("the connection came free at %d, but the spans are %+v", freed, children)
	}
}

func TestACollectorThatIsDownFailsNoCall(t *testing.T) {
	t.Parallel()
	const secret = "planted-token"
	var headers harness.Output
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var echo bytes.Buffer
		_ = r.Header.Write(io.MultiWriter(&echo, &headers))
		http.Error(w, echo.String(), http.StatusUnauthorized)
	}))
	defer refusing.Close()
	hung := testenv.HungCollector(t)
	for name, c := range map[string]struct{ url, protocol, log string }{
		"refusing":  {refusing.URL, "", "401 Unauthorized"},
		"broken":    {testenv.BrokenCollector(t), "", "spans are being lost"},
		"hung":      {hung, "", "the queue is full"},
		"hung grpc": {hung, "grpc", "the queue is full"},
	} {
		t.Run(name, func(t *testing.T) {
			db := harness.SQLite.Load(t, fixture.NumbersScript)
			// An export outlasts the test, so a call or a stop that waited for one would never end.
			db.Env = []string{otlpEndpoint + c.url, "OTEL_EXPORTER_OTLP_PROTOCOL=" + c.protocol, "OTEL_EXPORTER_OTLP_TIMEOUT=36000000",
				"OTEL_BSP_EXPORT_TIMEOUT=36000000", "OTEL_BSP_MAX_QUEUE_SIZE=16", "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20" + secret}
			g := db.Serve(t, fixture.NumbersConfig)
			var callers sync.WaitGroup
			for range 2 {
				callers.Go(func() {
					for range 40 {
						fixture.WantSum(t, g.Gateway, "steady")
					}
				})
			}
			callers.Wait()
			harness.Eventually(t, "all but a queue and a batch of the spans to be counted as lost", func() bool {
				return g.Gauges(t)["warehouse_mcp_trace_export_failures_total"] >= 2*40*3-2*16
			})
			g.Stop(t)
			if log := g.Output.String(); !strings.Contains(log, c.log) || strings.Count(log, "\n") > 10 || strings.Contains(log, secret) {
				t.Errorf("the log is:\n%s", log)
			}
		})
	}
	if !strings.Contains(headers.String(), "Authorization: Bearer "+secret) {
		t.Errorf("the collector got the headers %s", &headers)
	}
}
