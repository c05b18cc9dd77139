package child

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"
)

// A child that waits for requests in a blocking read hangs on about one of these calls in 10,000.
func TestAChildKeepsAnsweringWhenItsWorldStops(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes 40,000 calls")
	}
	var callers sync.WaitGroup
	for range 4 {
		b := open(t, scripted, "v1")
		callers.Go(func() {
			for call := range 10_000 {
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
				got, hung := run(ctx, b, "stop the world"), ctx.Err() != nil
				cancel()
				if hung || !strings.HasPrefix(got, "call ") {
					t.Errorf("call %d: got %q, and ran into its timeout: %v", call, got, hung)
					return
				}
			}
		})
	}
	callers.Wait()
}
