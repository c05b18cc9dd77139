// Package mysql owns the connections to a MySQL or MariaDB warehouse: it runs each query in a read-only
// transaction, and turns the server's values and errors into what callers may see.
package mysql

import (
	"context"
	"sync/atomic"
	"time"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/limits/admission"
)

const (
	// defaultMaxConnections is for Options that give none. A configuration always does.
	defaultMaxConnections = 16
	connectTimeout        = 5 * time.Second
)

// Options configures a backend.
type Options struct {
	// DSN is a mysql:// or mariadb:// URL, or a DSN in the form of go-sql-driver/mysql.
	DSN string
	// MaxConnections is the size of the pool, not counting spares. Zero means 16.
	MaxConnections int
}

// Backend is a pool of connections to one server.
type Backend struct {
	pool *pool
	// keySlots keeps any one key from taking all connections. The gateway's own gate counts a call until it returns;
	// this one counts a query until it ends in the server.
	keySlots     *admission.Gate
	fingerprints fingerprintCache
	textShapes   textShapes
	// killTurn lets one abandoned session be ended at a time, so that all of them need one more connection.
	killTurn chan struct{}
	// answers counts the exchanges that the server has answered.
	answers atomic.Uint64
	locked  lockedTables
	// lifetime ends with Close.
	lifetime    context.Context
	endLifetime context.CancelFunc
	kills       killCount
}

var _ engine.Backend = (*Backend)(nil)

// New makes a backend without connecting. Its error never quotes the DSN.
func New(options Options) (*Backend, error) {
	config, err := parseDSN(options.DSN)
	if err != nil {
		return nil, err
	}
	size := defaultMaxConnections
	if options.MaxConnections > 0 {
		size = options.MaxConnections
	}
	b := &Backend{pool: newPool(config, size), keySlots: admission.NewGate(size), killTurn: make(chan struct{}, 1)}
	b.lifetime, b.endLifetime = context.WithCancel(context.Background())
	go b.pool.keepTidy(b.lifetime)
	return b, nil
}

// TimeZone implements engine.Backend. Every session is set to it.
func (b *Backend) TimeZone() string { return "UTC" }

// Pool reports the use of the connections.
func (b *Backend) Pool() engine.PoolStats { return b.pool.stats() }

// Close ends the queries that callers have left, and closes the connections. One that is in use closes when its call ends.
func (b *Backend) Close() {
	const patience = 2 * time.Second
	b.kills.await(patience)
	b.endLifetime()
	b.pool.close()
}
