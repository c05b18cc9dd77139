package gateway

import (
	"context"
	"time"
)

// maxLoggedKeys keeps the line of a mass revocation short.
const maxLoggedKeys = 20

// watchKeys runs apart from watchConfig, so that a revocation waits for no
// reload, warehouse or log.
func (g *Gateway) watchKeys(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
			g.logRevoked(g.revoker.Check())
		}
	}
}

func (g *Gateway) logRevoked(names []string) {
	if len(names) > 0 {
		// In the background, since the log's reader may have stalled.
		go g.log.Info("applied the removal, change or earlier expiry of keys",
			"count", len(names), "keys", names[:min(len(names), maxLoggedKeys)])
	}
}
