package tools

import (
	"context"
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/chart"
	"warehouse-mcp/pkg/internal/jsonquote"
	"warehouse-mcp/pkg/internal/query"
)

// testSVG is longer than a piece of a reply.
var testSVG = `<svg a="é">` + strings.Repeat("\n", pieceBytes)

func (r *recorder) ShowChart(_ context.Context, call query.Call, request query.ChartRequest) (*query.Chart, error) {
	table, err := r.note(call, request, nil)
	return &query.Chart{Table: table, Picture: &chart.Picture{PNG: []byte("\x89PNG"), SVG: []byte(testSVG)}}, err
}

func TestAChartsQueryIsReadLikeTheMetricTools(t *testing.T) {
	s, service := newServer(config.ToolsetWarehouse)
	ask := func(tool, arguments string) error {
		_, err := s.Call(t.Context(), query.Call{Caller: analyst}, tool, []byte(arguments))
		return err
	}
	const metrics = `{"dataset":"d","metrics":"m","limit":"7","filters":[{"column":"c","op":"in","value":[9007199254740993]}]}`
	must(t, ask("warehouse_query_metrics", metrics))
	want := service.asked
	for _, written := range []string{metrics, string(jsonquote.Append(nil, metrics))} {
		must(t, ask(ChartTool, `{"type":"Bar","y":"m","query":`+written+`}`))
		got := service.asked.(query.ChartRequest)
		if !reflect.DeepEqual(*got.Metrics, want) || got.Spec.Type != chart.Bar || got.Spec.Y[0] != "m" {
			t.Errorf("got %+v", got)
		}
	}
	for arguments, want := range map[string]string{
		`{"sql":"q"}`:    "type is required",
		`{"type":"bar"}`: "give query",
		`{"type":"bar","sql":"q","query":` + metrics + `}`:        "sql cannot be given together with query",
		`{"type":"bar","connection":"c","query":` + metrics + `}`: "connection is only for sql",
		`{"type":"bar","query":"SELECT 1"}`:                       "query must be a JSON object",
		`{"type":"bar","query":{"dataset":"d"}}`:                  "query.metrics is required",
	} {
		if err := ask(ChartTool, arguments); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", arguments, err)
		}
	}
}

func TestAChartsSVGIsOnlyInMeta(t *testing.T) {
	s, _ := newServer(config.ToolsetWarehouse)
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + ChartTool + `","arguments":{"type":"bar","sql":"q"}`
	for members, reply := range map[int]string{
		1: post(as(analyst, s), call+"}}").Body.String(),
		2: pipe(t, s, analyst, call+","+modernMeta+"}}\n"),
	} {
		var decoded struct {
			Result struct {
				Meta              map[string]any `json:"_meta"`
				Content           []map[string]string
				StructuredContent json.RawMessage
			}
		}
		must(t, json.Unmarshal([]byte(reply), &decoded))
		content := []map[string]string{{"type": "text", "text": table}, {"type": "image", "mimeType": "image/png", "data": "iVBORw=="}}
		if got := decoded.Result; len(got.Meta) != members || got.Meta[svgKey] != testSVG ||
			!reflect.DeepEqual(got.Content, content) || string(got.StructuredContent) != table {
			t.Errorf("got %s", strings.ReplaceAll(reply, `\n`, ""))
		}
	}
}

func TestARoleWithoutSQLIsNotOfferedItForCharts(t *testing.T) {
	s, _ := newServer(config.ToolsetWarehouse)
	for _, caller := range []*auth.Caller{analyst, noSQL} {
		listed := post(as(caller, s), `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Body.String()
		if !strings.Contains(listed, `"ui":{"resourceUri":"`+chartPageURI+`"}`) || strings.Contains(listed, `"sql":`) != caller.Role.RunSQL {
			t.Errorf("got %s", listed)
		}
	}
}

func TestTheChartPageNamesNothingOutside(t *testing.T) {
	if found := regexp.MustCompile(`https?:|//\w+\.|<link|@import|url\(|fetch|innerHTML`).FindString(chartPage); found != "" {
		t.Errorf("the page has %s", found)
	}
	if !strings.Contains(chartPage, svgKey) {
		t.Error("the page does not read the SVG")
	}
}
