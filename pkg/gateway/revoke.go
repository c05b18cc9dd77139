package gateway

import (
	"context"
	"time"

	"warehouse-mcp/pkg/internal/fault"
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
			err := fault.Contain(func() error {
				g.logRevoked(g.revoker.Check())
				return nil
			})
			if err != nil {
				g.log.Error("cannot check for revoked keys", "error", err)
			}
		}
	}
}

func (g *Gateway) logRevoked(names []string) {
	if len(names) > 0 {
		g.audit.KeysRevoked(names)
		g.log.Info("applied the removal, change or earlier expiry of keys", "count", len(names), "keys", names[:min(len(names), maxLoggedKeys)])
	}
}
