package operations

import (
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

func TestExpensiveQueriesEndInTruncationOrAnError(t *testing.T) {
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		// The engines run beside each other, since a time-out passes as quickly for all. Other tests would starve.
		t.Parallel()
		r := fixture.ServeForExpensiveQueries(t, e)
		for _, q := range fixture.ExpensiveQueries(e) {
			t.Run(q.Name, func(t *testing.T) {
				q.SendConcurrently(t, r)
				if q.Want != "" {
					fixture.WantReply(t, q.Name, r.PostSQL(t.Context(), "heavy", q.SQL), q.Want)
				}
			})
		}
	})
}
