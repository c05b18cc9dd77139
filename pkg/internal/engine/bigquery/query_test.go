package bigquery

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/schema"
)

const (
	countItems = "SELECT count(*) FROM " + items
	series     = "SELECT n FROM UNNEST(GENERATE_ARRAY(1, 12000)) n ORDER BY n"
)

func TestAJobCarriesItsCapLabelsAndTimeout(t *testing.T) {
	server, b := standIn(t)
	server.Script(t, script{Estimates: map[string]int64{items: gigabyte}, Scanned: 1234})
	query := backendtest.Query(countItems+" WHERE name > @_gw_1", schema.Value{Type: schema.Type{Kind: schema.Text}})
	query.Role, query.Key = "partner", "env:KEY_Ü"
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	table, err := b.Run(ctx, query)
	if err != nil || string(table.Rows) != "[[3]]" || *table.BytesProcessed != 1234 {
		t.Fatalf("got %+v, %#v", table, err)
	}
	job := lastJob(t, server)
	if want := map[string]string{"app": "warehouse-mcp", "role": "partner", "key": labelValue(query.Key)}; !maps.Equal(job.Labels, want) {
		t.Errorf("got the labels %v, want %v", job.Labels, want)
	}
	timeout := time.Duration(job.TimeoutMS) * time.Millisecond
	if job.MaxBytesBilled != gigabyte || job.HasDefaultDataset || job.Cancelled ||
		timeout < 50*time.Minute || timeout > time.Hour+jobTimeoutMargin {
		t.Errorf("got %+v", job)
	}
}

func TestLabelsAreValidAndDistinct(t *testing.T) {
	valid := regexp.MustCompile(`^[a-z0-9_-]{1,63}$`)
	long := strings.Repeat("k", 63)
	seen := map[string]string{}
	for _, name := range []string{
		"acme", "Acme", "a_b", "a b", "a.b", "env:KEY", "auth0|42", "日本", "中国", "İ", "\xff", long, long + "1", long + "2",
	} {
		value := labelValue(name)
		if other, taken := seen[value]; taken || !valid.MatchString(value) || valid.MatchString(name) && value != name {
			t.Errorf("%q becomes %q, as does %q", name, value, other)
		}
		seen[value] = name
	}
}

func TestNothingIsBilledOverTheCap(t *testing.T) {
	server, b := standIn(t)
	query := backendtest.Query(countItems)
	query.Reserve = func(context.Context, engine.Estimate) (engine.Allowance, error) {
		t.Error("a refused query took from the budget")
		return engine.Allowance{}, engine.Cancelled()
	}
	for bytes, want := range map[int64]string{
		4_650_000_000:   "would scan 4.65 GB, over the 1.00 GB cap",
		gigabyte + 1:    "would scan 1000000001 bytes, over the 1000000000 byte cap",
		999_999_999_999: "would scan 1.00 TB, over",
		1<<63 - 1:       "would scan 9.22 EB, over",
	} {
		server.Script(t, script{Estimates: map[string]int64{items: bytes}})
		if failure := backendtest.Fail(t.Context(), t, b, query); failure.Code != fault.TooExpensive || !strings.Contains(failure.Summary, want) {
			t.Errorf("got %#v, want %q", failure, want)
		}
	}
	for _, kind := range []string{"EXPORT_DATA", "CREATE_TABLE_AS_SELECT", "SCRIPT", "CALL"} {
		server.Script(t, script{StatementType: kind})
		backendtest.WantCode(t, backendtest.Fail(t.Context(), t, b, query), fault.NotAllowed)
	}
	if jobs := server.History(t).Jobs; len(jobs) > 0 {
		t.Errorf("jobs were started: %+v", jobs)
	}

	// A dry run gives no size for a table with a row access policy.
	server.Script(t, script{Scanned: 7 * gigabyte})
	query.Reserve, query.HidesRows = nil, true
	if failure := backendtest.Fail(t.Context(), t, b, query); failure.Code != fault.TooExpensive ||
		!strings.Contains(failure.Summary, "more than the 1.00 GB cap") {
		t.Errorf("got %#v", failure)
	}
}

func TestPagingStopsAtTheCaps(t *testing.T) {
	server, b := standIn(t)
	for _, c := range []struct{ pageRows, maxRows, maxChars, wantRows, wantSent int }{
		{pageRows: 0, maxRows: 10, maxChars: 1e6, wantRows: 10, wantSent: 11},
		{pageRows: 4, maxRows: 8, maxChars: 1e6, wantRows: 8, wantSent: 9},
		{pageRows: 4, maxRows: 1000, maxChars: 40, wantRows: 6, wantSent: 8},
		{pageRows: 0, maxRows: 12000, maxChars: 1e6, wantRows: 12000, wantSent: 12000},
	} {
		server.Script(t, script{PageRows: c.pageRows})
		query := backendtest.Query(series)
		query.Caps.MaxRows, query.Caps.MaxChars = c.maxRows, c.maxChars
		var want []string
		for n := range c.wantRows {
			want = append(want, fmt.Sprint("[", n+1, "]"))
		}
		table := backendtest.WantRows(t, b, query, "["+strings.Join(want, ",")+"]")
		if sent := lastJob(t, server).RowsSent; sent != c.wantSent || table.Truncated() != (c.wantRows < 12000) {
			t.Errorf("%+v: %d rows were sent, and truncated is %v", c, sent, table.Truncated())
		}
	}
}

func TestAJobIsCancelledWithItsCall(t *testing.T) {
	for name, c := range map[string]faults{
		"while it runs":                  nil,
		"before its start is confirmed":  {{Call: "insert", AfterEffect: true}},
		"when the first cancel is early": {{Call: "cancel", Times: 1, Status: http.StatusNotFound, Reason: "notFound"}},
	} {
		t.Run(name, func(t *testing.T) {
			server, b := standIn(t)
			server.Script(t, script{Hold: true, Faults: c})
			ctx, cancel := context.WithCancel(t.Context())
			ended := make(chan error)
			go func() {
				_, err := b.Run(ctx, backendtest.Query(countItems))
				ended <- err
			}()
			eventually(t, "the job to start", func() bool { return len(server.History(t).Jobs) == 1 })
			cancel()
			if err := <-ended; err == nil {
				t.Error("the query did not fail")
			}
			b.Close()
			if job := lastJob(t, server); !job.Cancelled {
				t.Errorf("got %+v", job)
			}
		})
	}
}

func TestRetriesNeverStartAJobTwice(t *testing.T) {
	server, b := standIn(t)
	for i, c := range []faults{
		{{Call: "dryRun", Times: 2, Status: http.StatusServiceUnavailable, Reason: "backendError"}},
		{{Call: "insert", Times: 1, Status: http.StatusForbidden, Reason: "rateLimitExceeded"}},
		{{Call: "insert", Times: 1, AfterEffect: true}},
		{{Call: "insert", Times: 2, AfterEffect: true, Status: http.StatusBadGateway}},
		{{Call: "results", Times: 2, Status: http.StatusTooManyRequests}},
	} {
		server.Script(t, script{Faults: c})
		backendtest.WantRows(t, b, backendtest.Query(countItems), "[[3]]")
		if jobs := server.History(t).Jobs; len(jobs) != i+1 {
			t.Fatalf("after %+v there are %d jobs, want %d", c, len(jobs), i+1)
		}
	}
}

// These calls have no deadline, so Google's client alone would never give up.
func TestRetriesAreBounded(t *testing.T) {
	for _, c := range []struct {
		faults   faults
		code     fault.Code
		attempts int
	}{
		{faults{{Call: "dryRun"}}, fault.Unavailable, maxAttempts},
		{faults{{Call: "insert", Status: http.StatusInternalServerError, Reason: "internalError"}}, fault.Unavailable, maxAttempts},
		{faults{{Call: "insert", Status: http.StatusForbidden, Reason: "jobRateLimitExceeded"}}, fault.Busy, maxAttempts},
		{faults{{Call: "results", Status: http.StatusServiceUnavailable, Message: "connection reset"}}, fault.Unavailable, maxAttempts},
		{faults{{Call: "insert", Status: http.StatusForbidden, Reason: "quotaExceeded"}}, fault.Busy, 1},
		{faults{{Call: "dryRun", Status: http.StatusForbidden, Reason: "accessDenied"}}, fault.NotAllowed, 1},
		{faults{{Call: "dryRun", Status: http.StatusUnauthorized, Reason: "authError"}}, fault.Unavailable, 1},
	} {
		t.Run(fmt.Sprint(c.faults[0].Call, c.faults[0].Status), func(t *testing.T) {
			t.Parallel()
			server, b := standIn(t)
			server.Script(t, script{Faults: c.faults})
			backendtest.WantCode(t, backendtest.Fail(t.Context(), t, b, backendtest.Query(countItems)), c.code)
			if got := server.History(t).Calls[c.faults[0].Call]; got != c.attempts {
				t.Errorf("there were %d attempts, want %d", got, c.attempts)
			}
		})
	}
}
