// Package query owns the one path from a caller to a warehouse. A call needs a
// caller to run, and cannot skip its limits, its audit line or its metrics.
//
// Start at serve, which shows a call's steps in order. Each tool_*.go file has
// one kind of call. catalog.go keeps each warehouse's views up to date, watch.go
// does so between calls, and offline.go refuses what no longer fits its table.
// cache.go keeps the work of the guard and the rewrite for each shape of query.
package query

import (
	"context"
	"log/slog"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/limits/admission"
	"warehouse-mcp/pkg/internal/limits/budget"
	"warehouse-mcp/pkg/internal/limits/redislink"
	"warehouse-mcp/pkg/internal/observe/audit"
	"warehouse-mcp/pkg/internal/observe/telemetry"
	"warehouse-mcp/pkg/internal/observe/tracing"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/query/saved"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// Options holds what a Service works with. All but Config may outlive it.
type Options struct {
	Config *config.Config
	// Warehouses has an entry for each of the configuration's connections.
	Warehouses map[string]*Warehouse
	Salt       string
	Calls      *admission.Calls
	Budgets    *budget.Ledger
	// Redis is nil where budgets are not shared.
	Redis   *redislink.Link
	Audit   *audit.Log
	Metrics *telemetry.Metrics
	// Tracer is nil where traces are off.
	Tracer *tracing.Tracer
	Log    *slog.Logger
}

// Service answers calls under one configuration. Each method returns a
// Reply, or a *fault.Error.
type Service struct {
	options Options
	policy  *policy.Policy
	saved   *saved.Queries
	// warehouses is keyed by connection.
	warehouses map[string]*boundWarehouse
	// lifetime ends with Close.
	lifetime context.Context
	cancel   context.CancelFunc
}

// New makes a service without touching a warehouse. Its error is a config.Problems.
func New(options Options) (*Service, error) {
	s := &Service{options: options, warehouses: map[string]*boundWarehouse{}}
	dialects := map[string]dialect.Dialect{}
	for _, c := range options.Config.Connections {
		warehouse := options.Warehouses[c.Name]
		dialects[c.Name] = warehouse.Dialect
		s.warehouses[c.Name] = &boundWarehouse{Warehouse: warehouse, connection: c, name: c.Name, suspects: map[string]bool{}}
	}
	var err error
	if s.policy, err = policy.New(options.Config, dialects, options.Salt); err != nil {
		return nil, err
	}
	if s.saved, err = saved.New(options.Config, s.policy); err != nil {
		return nil, err
	}
	s.lifetime, s.cancel = context.WithCancel(context.Background())
	return s, nil
}

// Close ends the service's own work on the warehouses, and leaves them open.
func (s *Service) Close() {
	s.cancel()
	for _, w := range s.warehouses {
		w.scope.Swap(nil).forget()
	}
}
