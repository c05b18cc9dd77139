package gateway

import (
	"strings"
	"testing"
)

func TestCall(t *testing.T) {
	s := openShop(t)
	for _, c := range []struct{ tool, arguments, want, audit string }{
		{"warehouse_run_sql", `{"sql":"SELECT id FROM orders"}`, `"rows":[[1]]`, `"tool":"warehouse_run_sql","decision":"allowed"`},
		{"warehouse_list_datasets", ``, `{"datasets":[{"name":"orders"`, `"tool":"warehouse_list_datasets","decision":"allowed"`},
		{"warehouse_describe_dataset", `{"dataset":"orders"}`, `"sample_rows":[[1,"tenant-a"]]`, `"datasets":["orders"]`},
		{"warehouse_run_sql", `{"sql":"DELETE FROM orders"}`, "not_allowed: ", `"decision":"denied"`},
		{"warehouse_run_sql", `{}`, "invalid_argument: sql is required", `"code":"invalid_argument"`},
		{"run_query", `{"sql":"SELECT 1"}`, `invalid_argument: there is no tool "run_query"`, `"tool":"unknown"`},
	} {
		t.Run(c.tool+c.arguments, func(t *testing.T) {
			got, err := s.Call(t.Context(), Identity{Key: "globex"}, c.tool, []byte(c.arguments))
			if err != nil {
				got = []byte(err.Error())
			}
			expectText(t, string(got), c.want)
			expectText(t, s.lastAuditLine(), c.audit)
		})
	}
}

func TestQueryUsesTheSQLToolOfTheToolset(t *testing.T) {
	s := openShop(t, "default_role:", "toolset: tables\ndefault_role:")
	expectText(t, s.orders(Identity{}), "[[1],[2]]")
	expectText(t, s.lastAuditLine(), `"tool":"run_query"`)
}

func TestExplainShowsThePolicyButNoAttribute(t *testing.T) {
	s := openShop(t)
	rewritten, err := s.Explain(t.Context(), Identity{Key: "globex"}, "SELECT id FROM orders", "")
	must(t, err)
	if !strings.Contains(rewritten, "WHERE") || strings.Contains(rewritten, "tenant-a") {
		t.Errorf("got %s", rewritten)
	}
	expectText(t, s.lastAuditLine(), `"tool":"explain"`, `"rows":0`)
	if _, err := s.Explain(t.Context(), Identity{}, "SELECT * FROM secrets", ""); err == nil {
		t.Error("a query of an unknown dataset was explained")
	}
}
