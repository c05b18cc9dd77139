package bigquery

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/fault"
)

const (
	mebibyte = 1 << 20
	// allowed and held are what the budget in these tests grants.
	allowed, held = 500 * mebibyte, 77
)

// metered gives a query whose estimates and bills are noted.
func metered(sql string) (query engine.Query, estimates *[]engine.Estimate, bills *[]int64) {
	query, estimates, bills = backendtest.Query(sql), new([]engine.Estimate), new([]int64)
	query.Reserve = func(_ context.Context, estimate engine.Estimate) (engine.Allowance, error) {
		*estimates = append(*estimates, estimate)
		return engine.Allowance{Cap: allowed, Held: held, Settle: func(billed int64) { *bills = append(*bills, billed) }}, nil
	}
	return query, estimates, bills
}

func TestTheBudgetIsToldWhatIsBilled(t *testing.T) {
	server, b := standIn(t)
	server.Exec(t, "CREATE TABLE others (id INT64)")
	small := map[string]int64{items: 500}
	fails := func(call string, status int, reason string) script {
		return script{Estimates: small, Faults: faults{{Call: call, Status: status, Reason: reason}}}
	}
	for name, c := range map[string]struct {
		join             string
		script           script
		estimate, billed int64
		lowerBound       bool
	}{
		"a tiny query": {script: script{Estimates: small}, estimate: 10 * mebibyte, billed: 10 * mebibyte},
		"two tables":   {join: ", warehouse.others", script: script{Estimates: small}, estimate: 20 * mebibyte, billed: 20 * mebibyte},
		"a larger query": {
			script: script{Estimates: map[string]int64{items: 30*mebibyte + 1}}, estimate: 31 * mebibyte, billed: 31 * mebibyte},
		"metadata alone": {estimate: 10 * mebibyte},
		"a cached result": {
			script: script{Estimates: small, Statistics: json.RawMessage(`{"query": {"cacheHit": true}}`)}, estimate: 10 * mebibyte},
		"an external table": {
			script:   script{Accuracy: "LOWER_BOUND", Scanned: 90 * mebibyte},
			estimate: 10 * mebibyte, billed: 90 * mebibyte, lowerBound: true},
		"a row access policy": {
			script:   script{Statistics: json.RawMessage(`{"rowLevelSecurityStatistics": {"rowLevelSecurityApplied": true}}`)},
			estimate: 10 * mebibyte, billed: allowed},
		"a job over its cap":    {script: script{Scanned: allowed + 1}, estimate: 10 * mebibyte},
		"a failed job":          {script: fails("job", http.StatusBadRequest, "invalidQuery"), estimate: 10 * mebibyte},
		"a job out of quota":    {script: fails("job", http.StatusForbidden, "quotaExceeded"), estimate: 10 * mebibyte},
		"a job that is refused": {script: fails("insert", http.StatusForbidden, "quotaExceeded"), estimate: 10 * mebibyte},
		"a job that timed out":  {script: fails("job", http.StatusBadRequest, "timeout"), estimate: 10 * mebibyte, billed: held},
		"a job that is stopped": {script: fails("job", 499, "stopped"), estimate: 10 * mebibyte, billed: held},
		"a lost bill": {
			script: fails("getJob", http.StatusForbidden, "accessDenied"), estimate: 10 * mebibyte, billed: 10 * mebibyte},
	} {
		server.Script(t, c.script)
		query, estimates, bills := metered(countItems + c.join)
		jobsBefore := len(server.History(t).Jobs)
		_, _ = b.Run(t.Context(), query)
		want := engine.Estimate{Bytes: c.estimate, Cap: gigabyte, LowerBound: c.lowerBound}
		if !slices.Equal(*estimates, []engine.Estimate{want}) || !slices.Equal(*bills, []int64{c.billed}) {
			t.Errorf("%s: estimated %+v and billed %v, want %+v and %d", name, *estimates, *bills, want, c.billed)
		}
		jobs := server.History(t).Jobs[jobsBefore:]
		if (len(jobs) == 0) != (name == "a job that is refused") {
			t.Errorf("%s: %d jobs were started", name, len(jobs))
		}
		for _, job := range jobs {
			if job.MaxBytesBilled != allowed {
				t.Errorf("%s: the job may be billed %d", name, job.MaxBytesBilled)
			}
		}
	}
}

func TestACancelledJobCountsInFull(t *testing.T) {
	server, b := standIn(t)
	server.Script(t, script{Hold: true})
	query, _, bills := metered(countItems)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := b.Run(ctx, query)
		ended <- err
	}()
	eventually(t, "the job to start", func() bool { return len(server.History(t).Jobs) == 1 })
	cancel()
	_ = wantFailure(t, <-ended, fault.Timeout)
	if !slices.Equal(*bills, []int64{held}) {
		t.Errorf("billed %v", *bills)
	}
}

func TestASpentBudgetStartsNoJob(t *testing.T) {
	server, b := standIn(t)
	query := backendtest.Query(countItems)
	query.Reserve = func(context.Context, engine.Estimate) (engine.Allowance, error) {
		return engine.Allowance{}, &engine.Failure{Code: fault.TooExpensive, Summary: "the budget is spent"}
	}
	failure := backendtest.Fail(t.Context(), t, b, query)
	if failure.Summary != "the budget is spent" || len(server.History(t).Jobs) > 0 {
		t.Errorf("got %#v", failure)
	}
}

func TestAnEstimateCanBeWithheld(t *testing.T) {
	server, b := standIn(t)
	server.Script(t, script{Estimates: map[string]int64{items: 4_650_000_000}})
	query := backendtest.Query(countItems)
	query.HidesSizes = true
	failure := backendtest.Fail(t.Context(), t, b, query)
	if failure.Code != fault.TooExpensive || strings.Contains(failure.Summary, "4.65") {
		t.Errorf("got %#v", failure)
	}
}
