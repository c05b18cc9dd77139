// Package postgres owns the connections to a PostgreSQL warehouse: it runs each
// query in a read-only transaction, and turns the server's values and errors
// into what callers may see.
package postgres

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/limits/admission"
)

const (
	// defaultMaxConnections is for Options that give none. A configuration always does.
	defaultMaxConnections = 16
	// maxMessageBytes bounds one row, which the driver reads into memory whole.
	// Every connection may hold one at once, and an error is copied three times.
	maxMessageBytes = 4 << 20
	connectTimeout  = 5 * time.Second
	// pingAfterIdle is long because a closed connection is noticed without a
	// ping. The ping finds one that the network dropped in silence.
	pingAfterIdle = 30 * time.Second
)

// Options configures a backend.
type Options struct {
	// DSN is a libpq connection string, as a URL or as keywords and values.
	DSN string
	// MaxConnections is the size of the pool, not counting spares. Zero means 16.
	MaxConnections int
}

// Backend is a pool of connections to one database.
type Backend struct {
	pool *pgxpool.Pool
	// size is that of the pool without its spares.
	size   int
	types  typeCache
	tables tableCache
	zone   atomic.Pointer[string]
	// keySlots keeps any one key from taking all connections. The gateway's own gate counts a call until it returns;
	// this one counts a query until it ends in the server, which may be long after a cancelled call.
	keySlots *admission.Gate
	runners  runners
	// answers counts the transactions that the server has answered.
	answers atomic.Uint64
	// lastLocked is when a wait for a lock last ran out.
	lastLocked atomic.Pointer[time.Time]
	// lastWitnessFailed is when a table was last found to have been altered, vacuumed or analysed.
	lastWitnessFailed atomic.Pointer[time.Time]
	// lifetime ends with Close.
	lifetime    context.Context
	endLifetime context.CancelFunc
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
		size = min(options.MaxConnections, math.MaxInt16)
	}
	b := &Backend{size: size, keySlots: admission.NewGate(size)}
	config.MaxConns = int32(engine.WithSpares(size)) + 1 // the last is for Ping
	config.MinConns, config.MinIdleConns = 0, 0
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		b.zone.Store(new(conn.PgConn().ParameterStatus("TimeZone")))
		return startSession(ctx, conn.PgConn())
	}
	config.PingTimeout = connectTimeout
	config.ShouldPing = func(_ context.Context, conn pgxpool.ShouldPingParams) bool {
		return conn.IdleDuration > pingAfterIdle
	}
	conn := config.ConnConfig
	conn.MaxProtocolMessageBodyLen = maxMessageBytes
	if b.pool, err = pgxpool.NewWithConfig(context.Background(), config); err != nil {
		return nil, err
	}
	b.lifetime, b.endLifetime = context.WithCancel(context.Background())
	b.runners = runners{idle: make(chan func()), closed: b.lifetime.Done()}
	go b.closeIdleSpares()
	return b, nil
}

// TimeZone implements engine.Backend. It is the login's own, as the server reported it to the newest connection.
func (b *Backend) TimeZone() string {
	if zone := b.zone.Load(); zone != nil {
		return *zone
	}
	return ""
}

// Close waits for the calls under way and closes the connections.
func (b *Backend) Close() {
	b.endLifetime()
	b.pool.Close()
}
