package tools

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/query"
	"warehouse-mcp/pkg/internal/query/semantic"
)

func callMetrics(t *testing.T, arguments string) (*recorder, error) {
	t.Helper()
	s, service := newServer(config.ToolsetWarehouse)
	_, err := s.Call(t.Context(), query.Call{Caller: analyst}, "warehouse_query_metrics", []byte(arguments))
	return service, err
}

func metricsWith(more string) string { return `{"dataset":"d","metrics":["m"],` + more + `}` }

func TestEachToolReachesItsMethod(t *testing.T) {
	for _, c := range []struct {
		set             config.Toolset
		name, arguments string
		want            []string
	}{
		{config.ToolsetWarehouse, "warehouse_list_datasets", ``, []string{"datasets", "", ""}},
		{config.ToolsetWarehouse, "warehouse_list_datasets", `{"search":"s","cursor":20}`, []string{"datasets", "s", "20"}},
		{config.ToolsetWarehouse, "warehouse_describe_dataset", `"{\"dataset\":\"d\"}"`, []string{"describe", "d"}},
		{config.ToolsetWarehouse, "warehouse_run_sql", `{"sql":"q","connection":"c"}`, []string{"sql", "q", "c"}},
		{config.ToolsetTables, "list_tables", `null`, []string{"tables", "", ""}},
		{config.ToolsetTables, "describe_table", `{"table":"t"}`, []string{"describe", "t"}},
		{config.ToolsetTables, "run_query", `{"sql":"q"}`, []string{"sql", "q", ""}},
	} {
		s, service := newServer(c.set)
		_, err := s.Call(t.Context(), query.Call{Caller: analyst}, c.name, []byte(c.arguments))
		if err != nil || !reflect.DeepEqual(service.asked, c.want) {
			t.Errorf("%s %s: got %q, %v", c.name, c.arguments, service.asked, err)
		}
		if c.want[0] == "sql" && s.SQLTool() != c.name {
			t.Errorf("the SQL tool is %s, want %s", s.SQLTool(), c.name)
		}
		service.expectAudit(t, c.name+" ok")
	}
}

func TestLenientArguments(t *testing.T) {
	isNull := []semantic.Filter{{Column: "c", Op: "is null"}}
	for more, want := range map[string]semantic.Request{
		`"dimensions":[ ],"filters":"","since":null,"limit":"","descending":null,"order_by":[]`: {},
		`"dimensions":"[\"a\", \"b\"]","limit":"10","descending":"False"`: {
			Dimensions: []string{"a", "b"}, Limit: 10, Descending: new(false),
		},
		`"dimensions":"a, b","limit":10.0,"descending":true`: {
			Dimensions: []string{"a, b"}, Limit: 10, Descending: new(true),
		},
		`"time_grain":"day","since":"s","until":"u","order_by":"o"`: {
			TimeGrain: "day", Since: "s", Until: "u", OrderBy: "o",
		},
		`"limit":1e30`: {Limit: math.MaxInt32},
		`"filters":{"column":"c","op":"is null"}`:             {Filters: isNull},
		`"filters":"[{\"column\":\"c\",\"op\":\"is null\"}]"`: {Filters: isNull},
		`"filters":["{\"column\":\"c\",\"op\":\"is null\"}"]`: {Filters: isNull},
	} {
		want.Dataset, want.Metrics = "d", []string{"m"}
		if service, err := callMetrics(t, metricsWith(more)); err != nil || !reflect.DeepEqual(service.asked, want) {
			t.Errorf("%s: got %+v, %v", more, service.asked, err)
		}
	}
}

func TestFilterValuesAreExact(t *testing.T) {
	for filter, want := range map[string][]string{
		`"op":"=","value":9007199254740993`:          {"9007199254740993"},
		`"op":"=","value":0.10000000000000000001`:    {"0.10000000000000000001"},
		`"op":"=","value":false`:                     {"false"},
		`"op":"=","value":"","values":[]`:            {""},
		`"op":"=","value":"[1]"`:                     {"[1]"},
		`"op":"=","value":null`:                      nil,
		`"op":"is null","value":""`:                  nil,
		`"op":"in","value":"EU"`:                     {"EU"},
		`"op":"in","value":[1,"a"]`:                  {"1", "a"},
		`"op":"NOT IN","value":"[9007199254740993]"`: {"9007199254740993"},
		`"op":"in","value":"","values":["", "O'Br"]`: {"", "O'Br"},
	} {
		s, service := newServer(config.ToolsetWarehouse)
		post(as(analyst, s), `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"warehouse_query_metrics","arguments":`+
			metricsWith(`"filters":[{"column":"c",`+filter+`}]`)+`}}`)
		if request, ok := service.asked.(semantic.Request); !ok || !reflect.DeepEqual(request.Filters[0].Values, want) {
			t.Errorf("%s: got %+v", filter, service.asked)
		}
	}
}

func TestBadArguments(t *testing.T) {
	for arguments, want := range map[string]string{
		`[1]`:                                "the arguments must be a JSON object",
		`{"dataset":`:                        "the arguments must be a JSON object",
		`{"metrics":["m"]}`:                  "dataset is required",
		`{"dataset":"d","metrics":[]}`:       "metrics is required",
		`{"dataset":["d"],"metrics":"m"}`:    "dataset must be a string",
		`{"dataset":"d","metric":"m"}`:       `did you mean "metrics"?`,
		"{\"dataset\":\"\xff\"}":             "not valid UTF-8",
		metricsWith(`"limit":0`):             "limit must be a whole number",
		metricsWith(`"limit":1.5`):           "limit must be a whole number",
		metricsWith(`"limit":"Inf"`):         "limit must be a whole number",
		metricsWith(`"descending":"up"`):     "descending must be true or false",
		metricsWith(`"dimensions":[null]`):   "dimensions can hold only",
		metricsWith(`"filters":["a = 1"]`):   "filters[0] must be a JSON object",
		metricsWith(`"filters":[null]`):      "filters[0].column is required",
		metricsWith(`"filters":{"colum":1}`): `did you mean "column"?`,
		metricsWith(`"filters":{"column":"c","op":"in","value":1,"values":[2]}`): "filters[0].value cannot be given together",
		metricsWith(`"` + strings.Repeat("x", 9999) + `":1`):                     "is not an argument",
	} {
		service, err := callMetrics(t, arguments)
		if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 300 {
			t.Errorf("%.99s: got %v, want %q", arguments, err, want)
		}
		service.expectAudit(t, "warehouse_query_metrics "+string(fault.InvalidArgument))
	}
}

// FuzzMessage holds any input to one reply in JSON and at most one audit line.
func FuzzMessage(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"warehouse_query_metrics","arguments":` +
		metricsWith(`"limit":"1","filters":[{"column":"c","op":"in","value":"[1]"}]`) + `}}`)
	f.Add(cancelFirst)
	f.Add("\ufeff")
	f.Fuzz(func(t *testing.T, line string) {
		s, service := newServer(config.ToolsetWarehouse)
		reply := pipe(t, s, noSQL, strings.ReplaceAll(line, "\n", " "))
		if (reply != "" && !json.Valid([]byte(reply))) || strings.Contains(reply, "internal: ") || len(service.audited) > 1 {
			t.Errorf("got %s, audited %q", reply, service.audited)
		}
	})
}
