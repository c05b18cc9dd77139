package engines

import (
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

// metricCases ask for the amount of sales, unless they say otherwise.
var metricCases = []struct {
	request harness.Args
	want    string
}{
	{harness.Args{}, `[[23]]`},
	{harness.Args{"dimensions": "region"}, `[["us",8],[null,8],["UK",4],["EU",3]]`},
	{harness.Args{"dimensions": "region", "descending": false}, `[["EU",3],["UK",4],["us",8],[null,8]]`},
	{harness.Args{"dimensions": "id", "order_by": "id", "limit": 2}, `[[5,8],[4,8]]`},
	{harness.Args{"time_grain": "minute", "since": "2025-01-01", "until": "2025-01-02"},
		`[["2025-01-01T10:15:00",4],["2025-01-01T10:45:00",8]]`},
	{harness.Args{"time_grain": "hour", "since": "2025-01-01T11:15:30+01:00", "until": "2025-04-02"}, `[["2025-01-01T10:00:00",12]]`},
	{harness.Args{"time_grain": "day", "until": "2024-12-30 00:00:01"}, `[["2024-12-29T00:00:00",1],["2024-12-30T00:00:00",2]]`},
	{harness.Args{"time_grain": "week"}, `[["2024-12-23T00:00:00",1],["2024-12-30T00:00:00",14],["2025-03-31T00:00:00",8]]`},
	{harness.Args{"time_grain": "month"}, `[["2024-12-01T00:00:00",3],["2025-01-01T00:00:00",12],["2025-04-01T00:00:00",8]]`},
	{harness.Args{"time_grain": "quarter"}, `[["2024-10-01T00:00:00",3],["2025-01-01T00:00:00",12],["2025-04-01T00:00:00",8]]`},
	{harness.Args{"time_grain": "year"}, `[["2024-01-01T00:00:00",3],["2025-01-01T00:00:00",20]]`},
	{harness.Args{"dataset": "daily", "time_grain": "week", "since": "2024-12-30"}, `[["2024-12-30",14],["2025-03-31",8]]`},
	{harness.Args{"dataset": "daily", "time_grain": "hour", "until": "2024-12-30T12:00:00Z"}, `[["2024-12-29",1],["2024-12-30",2]]`},
	{harness.Args{"filters": harness.Where("at_time", "=", "2024-12-30")}, `[[2]]`},
	{harness.Args{"filters": harness.Where("at_time", "=", "2025-01-01")}, `[[12]]`},
	{harness.Args{"filters": harness.Where("at_time", "=", "2025-01-01T00:00:00")}, `[[null]]`},
	{harness.Args{"filters": harness.Where("at_time", "!=", "2025-01-01")}, `[[11]]`},
	{harness.Args{"filters": harness.Where("at_time", "<=", "2024-12-29")}, `[[1]]`},
	{harness.Args{"filters": harness.Where("at_time", "<", "2024-12-30")}, `[[1]]`},
	{harness.Args{"filters": harness.Where("at_time", ">", "2025-01-01")}, `[[8]]`},
	{harness.Args{"filters": harness.Where("at_time", ">=", "2025-01-01")}, `[[20]]`},
	{harness.Args{"filters": harness.Where("at_time", "<=", "9999-12-31")}, `[[23]]`},
	{harness.Args{"filters": harness.Where("at_time", "in", []string{"2024-12-29", "2025-01-01 10:45"})}, `[[9]]`},
	{harness.Args{"filters": harness.Where("at_time", "not in", []string{"2024-12-29", "2025-01-01 10:45"})}, `[[14]]`},
	{harness.Args{"filters": harness.Where("on_day", "in", []string{"2024-12-29", "2025-04-02"})}, `[[9]]`},
	{harness.Args{"filters": harness.Where("region", "like", "U%")}, `[[4]]`},
	{harness.Args{"filters": harness.Where("region", "not in", []string{"EU", "UK"})}, `[[8]]`},
	{harness.Args{"filters": harness.Where("region", "is null", nil)}, `[[8]]`},
	{harness.Args{"filters": harness.Where("region", "!=", `' OR 1=1 --\`)}, `[[15]]`},
	{harness.Args{"filters": harness.Where("amount", "<", 2.5)}, `[[3]]`},
	{harness.Args{"filters": harness.Where("id", "<", "9007199254740993")}, `[[23]]`},
	{harness.Args{"dimensions": "region", "filters": harness.Where("n", ">", 1)}, `[["EU",3]]`},
}

func salesRequest(changes harness.Args) harness.Args {
	return harness.Args{"dataset": "sales", "metrics": []string{"amount"}}.With(changes)
}

func checkMetricCases(t *testing.T, c harness.Client) {
	for _, test := range metricCases {
		got := c.QueryMetrics(t, salesRequest(test.request))
		if string(got.Rows) != test.want || got.Truncated != (test.request["limit"] != nil) {
			t.Errorf("%v\n got %+v\n%s\nwant %s", test.request, got, got.Rows, test.want)
		}
		c.WantRows(t, got.SQL, test.want)
	}
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		c := e.Serve(t, mindingCase(e, fixture.SalesScript), fixture.SalesConfig+harness.KeyEntry("k", "analyst", "")).Connect(t, "k")
		checkMetricCases(t, c)
		got := c.QueryMetrics(t,
			salesRequest(harness.Args{"time_grain": "year", "dimensions": []string{"region", "amount"}, "metrics": []string{"n", "amount"}}))
		if !slices.Equal(got.Columns, []string{"period", "region", "sales.amount", "n", "amount"}) {
			t.Errorf("the columns are %q", got.Columns)
		}
		for cause, request := range map[string]harness.Args{
			`did you mean "amount"`: {"metrics": "amuont"},
			`did you mean "region"`: {"dimensions": "regoin"},
			"time_grain":            {"time_grain": "decade"},
			"ISO 8601":              {"since": "last week"},
			"expected a number":     {"filters": harness.Where("id", "=", "one")},
			"needs text":            {"filters": harness.Where("id", "like", "1%")},
			"no escape":             {"filters": harness.Where("region", "like", `E\_`)},
			"order_by":              {"order_by": "id"},
		} {
			if text := c.WantRefusal(t, "warehouse_query_metrics", salesRequest(request), "invalid_argument"); !strings.Contains(text, cause) {
				t.Errorf("%v gives %q, without %q", request, text, cause)
			}
		}
	})
}
