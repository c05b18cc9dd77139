// Package postgres owns the connections to a PostgreSQL warehouse: it runs each
// query in a read-only transaction, and turns the server's values and errors
// into what callers may see.
package postgres

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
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
	// MaxConnections bounds the pool. Zero means 16.
	MaxConnections int
}

// Backend is a pool of connections to one database.
type Backend struct {
	pool   *pgxpool.Pool
	types  typeCache
	tables tableCache
	zone   atomic.Pointer[string]
	// keySlots keeps any one key from taking all connections. The gateway's own gate counts a call until it returns;
	// this one counts a query until it ends in the server, which may be long after a cancelled call.
	keySlots *admission.Gate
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
	config.MaxConns = defaultMaxConnections
	if options.MaxConnections > 0 {
		config.MaxConns = int32(min(options.MaxConnections, math.MaxInt16))
	}
	config.MinConns, config.MinIdleConns = 0, 0
	b := &Backend{keySlots: admission.NewGate(int(config.MaxConns))}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		b.zone.Store(new(conn.PgConn().ParameterStatus("TimeZone")))
		return pinSettings(ctx, conn)
	}
	config.PingTimeout = connectTimeout
	config.ShouldPing = func(_ context.Context, conn pgxpool.ShouldPingParams) bool {
		return conn.IdleDuration > pingAfterIdle
	}
	conn := config.ConnConfig
	conn.MaxProtocolMessageBodyLen = maxMessageBytes
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = connectTimeout
	}
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "warehouse-mcp"
	}
	if b.pool, err = pgxpool.NewWithConfig(context.Background(), config); err != nil {
		return nil, err
	}
	b.lifetime, b.endLifetime = context.WithCancel(context.Background())
	return b, nil
}

// parseDSN drops the driver's errors, which hide a password only where they
// can tell which part it is.
func parseDSN(dsn string) (*pgxpool.Config, error) {
	if strings.TrimSpace(dsn) == "" {
		return nil, errors.New("the Postgres DSN is empty")
	}
	config, err := pgxpool.ParseConfig(dsn)
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, errors.New("a certificate, key or service file that the Postgres DSN names cannot be read: " + unreadable.Err.Error())
	}
	// An @ in the host is the end of a password that was not encoded.
	if err != nil || strings.Index(config.ConnConfig.Host, "@") > 0 {
		return nil, errors.New("the Postgres DSN is not valid: write postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE, " +
			"with special characters percent-encoded, or host=HOST user=USER dbname=DATABASE")
	}
	return config, nil
}

// Ping reports whether the database answers.
func (b *Backend) Ping(ctx context.Context) error {
	return b.transact(ctx, exchange{
		send:    func(*pgconn.Pipeline) {},
		receive: func(*pgconn.Pipeline) error { return nil },
	})
}

// TimeZone implements engine.Backend. It is the login's own, as the server reported it to the newest connection.
func (b *Backend) TimeZone() string {
	if zone := b.zone.Load(); zone != nil {
		return *zone
	}
	return ""
}

// Pool reports the use of the connections.
func (b *Backend) Pool() engine.PoolStats {
	stat := b.pool.Stat()
	return engine.PoolStats{InUse: int(stat.AcquiredConns()), Open: int(stat.TotalConns()), Max: int(stat.MaxConns())}
}

// Close waits for the calls under way and closes the connections.
func (b *Backend) Close() {
	b.endLifetime()
	b.pool.Close()
}
