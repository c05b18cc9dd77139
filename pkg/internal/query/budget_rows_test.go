package query

import (
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/limits/budget"
	"warehouse-mcp/pkg/internal/query/semantic"
)

const (
	fourOrders = "SELECT id FROM orders ORDER BY id"
	budgetCut  = "cut at this key's budget"
)

// withRowBudget returns a fixture, and a call by a key that has so many rows a day.
func withRowBudget(t *testing.T, rows int64) (*fixture, Call) {
	f := newFixture(t)
	f.options.Budgets = &budget.Ledger{}
	call := f.as("admin")
	call.Caller.Limits.RowsPerDay = rows
	return f, call
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, never := strings.CutPrefix(part, "not "); strings.Contains(got, absent) == never {
			t.Errorf("want %s in %s", part, got)
		}
	}
}

func TestEveryRowOfAReplyIsCharged(t *testing.T) {
	f, call := withRowBudget(t, 10)
	ctx, revenue := t.Context(), semantic.Request{Dataset: "orders", Metrics: []string{"revenue"}}
	wantParts(t, render(f.RunSQL(ctx, call, fourOrders, "")), `"row_count":4`, "not "+budgetCut)
	wantParts(t, render(f.RunSQL(ctx, call, "SELECT id FROM orders WHERE id < 0", "")), `"row_count":0`)
	wantParts(t, render(f.RunSQL(ctx, call, "SELECT json(website) FROM customers", "")), "query_failed")
	// Its check for unreadable amounts gives a row too, which is the gateway's own.
	wantParts(t, render(f.QueryMetrics(ctx, call, revenue)), "[[36]]")
	wantParts(t, render(f.DescribeDataset(ctx, call, "orders")), "[3,3,11]]", "not "+budgetCut)
	wantParts(t, render(f.RunSQL(ctx, call, fourOrders, "")), `"rows":[[1],[2]],"row_count":2,"truncated":true`, budgetCut)

	runs := len(f.backend.queries)
	const spent = "this key has 0 left of its 10 rows for the day"
	wantParts(t, render(f.RunSQL(ctx, call, fourOrders, "")), "too_expensive: "+spent, "T00:00:00Z")
	wantParts(t, render(f.QueryMetrics(ctx, call, revenue)), "too_expensive: "+spent)
	wantParts(t, render(f.DescribeDataset(ctx, call, "orders")), `"sample_rows":[]`, spent, `"customer_id"`)
	wantParts(t, render(f.ListDatasets(ctx, call, "", "")), `"orders"`)
	if len(f.backend.queries) != runs {
		t.Error("a query ran for a key that had no rows left")
	}
	audited := 0
	for _, line := range f.auditLines() {
		audited += line.Rows
	}
	if audited != 10 {
		t.Errorf("the audit log has %d rows", audited)
	}
}

func TestOnlyACutByTheBudgetIsPutDownToIt(t *testing.T) {
	f, call := withRowBudget(t, 6)
	call.Caller.Limits.MaxRows = 2
	wantParts(t, render(f.RunSQL(t.Context(), call, fourOrders, "")), `"truncated":true`, "not "+budgetCut)
	call.Caller.Limits.MaxRows = 100
	wantParts(t, render(f.RunSQL(t.Context(), call, fourOrders, "")), `"row_count":4,"truncated":false`, "not "+budgetCut)

	f, call = withRowBudget(t, 1)
	wantParts(t, render(f.DescribeDataset(t.Context(), call, "orders")), `"sample_rows":[[1,1,5]]`, budgetCut)
}

func TestACallGetsWhatOthersLeftWhileItRan(t *testing.T) {
	for others, want := range map[int64][]string{
		1: {`"rows":[[1],[2],[3]],"row_count":3,"truncated":true`, budgetCut, "first 3 rows"},
		4: {"too_expensive"},
	} {
		f, call := withRowBudget(t, 4)
		f.backend.before = func(engine.Query) error {
			if f.newToolCall(call).rowBudget().Take(others, others).Granted != others {
				t.Error("a call that is under way holds rows")
			}
			return nil
		}
		wantParts(t, render(f.RunSQL(t.Context(), call, fourOrders, "")), want...)
	}
}

func TestRowsThatCannotBeAuditedAreRefunded(t *testing.T) {
	f, call := withRowBudget(t, 4)
	if err := f.options.Audit.Close(); err != nil {
		t.Fatal(err)
	}
	code := codeOf(f.RunSQL(t.Context(), call, fourOrders, ""))
	if left := f.newToolCall(call).rowBudget().Take(0, 0).Left; code != fault.Unavailable || left != 4 {
		t.Errorf("got %q, and %d rows are left", code, left)
	}
}

func TestKeepFirstRows(t *testing.T) {
	table := &result.Table{Rows: []byte(`[["],[",{"a":[1e400]}],[null,[]],[3,4]]`), RowCount: 3}
	if err := keepFirstRows(table, 2); err != nil || string(table.Rows) != `[["],[",{"a":[1e400]}],[null,[]]]` || !table.Truncated() {
		t.Errorf("got %s, %v", table.Rows, err)
	}
}
