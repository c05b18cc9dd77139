package query

import (
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/limits/admission"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// Warehouse is one connection's engine. It outlives a reload that leaves its settings alone.
type Warehouse struct {
	Dialect dialect.Dialect
	Backend engine.Backend
	// System, LoginIsSecondLock, WatchInterval and LockedFiles are described at engine.Descriptor.
	System            string
	LoginIsSecondLock bool
	WatchInterval     time.Duration
	LockedFiles       []string

	// gate shares the connection pool fairly among keys.
	gate         *admission.Gate
	status       status
	pings        singleflight.Group
	loginChecked atomic.Bool
}

// NewWarehouse pairs an engine's dialect with its backend.
func NewWarehouse(d dialect.Dialect, b engine.Backend) *Warehouse {
	return &Warehouse{Dialect: d, Backend: b, gate: admission.NewGate(b.Pool().Max)}
}
