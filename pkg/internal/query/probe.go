package query

import (
	"context"
	"time"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/policy"
)

const (
	// firstContactTimeout is how long a silent warehouse gets before it counts as down.
	firstContactTimeout = 10 * time.Second
	bindTimeout         = 10 * time.Minute
)

// Probe contacts a warehouse and binds a connection's datasets to it, for the
// server and for check alike. It gives a catalog only if every dataset fits. An
// error that is not a config.Problems means that the warehouse is down.
func Probe(ctx context.Context, p *policy.Policy, connection string, backend engine.Backend) (*policy.Catalog, error) {
	if err := ping(ctx, backend, firstContactTimeout); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, bindTimeout)
	defer cancel()
	catalog, err := p.Bind(ctx, connection, backend)
	if err != nil {
		return nil, err
	}
	if err := catalog.Err(); err != nil {
		return nil, err
	}
	return catalog, nil
}

func ping(ctx context.Context, backend engine.Backend, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := backend.Ping(ctx)
	if err != nil && ctx.Err() != nil {
		return engine.Unavailable("no answer within " + timeout.String())
	}
	return err
}
