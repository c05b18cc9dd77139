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
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/limits/admission"
	"warehouse-mcp/pkg/internal/sql/schema"
)

const (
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
	pool  *pgxpool.Pool
	types typeCache
	seen  seenTables
	zone  atomic.Pointer[string]
	// shares counts a key's queries until they end in the server, which may be
	// long after their calls.
	shares *admission.Gate
	// life ends with Close.
	life context.Context
	end  context.CancelFunc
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
	b := &Backend{shares: admission.NewGate(int(config.MaxConns))}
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
	b.life, b.end = context.WithCancel(context.Background())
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

// Run runs one SELECT.
func (b *Backend) Run(ctx context.Context, query engine.Query) (*result.Table, error) {
	table, err := b.runOnSeenTables(ctx, query)
	if failure, ok := errors.AsType[*engine.Failure](err); !ok || !failure.TablesChanged {
		return table, err
	}
	// The change may be one that the query can bear, such as a new column.
	if err := b.lookAgain(ctx, query.Tables); err != nil {
		return nil, err
	}
	return b.runOnSeenTables(ctx, query)
}

func (b *Backend) runOnSeenTables(ctx context.Context, query engine.Query) (*result.Table, error) {
	check, fits := b.seen.checkOf(query.Tables)
	if !fits {
		return nil, engine.TablesChanged()
	}
	types, err := b.knownTypes(ctx)
	if err != nil {
		return nil, err
	}
	table, unknown, err := b.run(ctx, query, check, types)
	if len(unknown) == 0 {
		return table, err
	}
	// Rows cannot be read without their types, nor held back without a bound,
	// so the first query to return a type that is new to the cache runs twice.
	if types, err = b.loadTypes(ctx, unknown); err != nil {
		return nil, err
	}
	if table, unknown, err = b.run(ctx, query, check, types); len(unknown) > 0 {
		return nil, engine.Unavailable("a type was replaced while the query ran")
	}
	return table, err
}

// run gives a table, or else the types that it lacks to read one.
func (b *Backend) run(ctx context.Context, query engine.Query, check tableCheck, types typeMap) (*result.Table, []uint32, error) {
	var table *result.Table
	var unknown []uint32
	values := parameters(query.Values)
	var setup []string
	if query.UTC {
		setup = []string{"SET LOCAL TimeZone = 'UTC'"}
	}
	err := b.transact(ctx, exchange{
		setup:  setup,
		caller: &query.Key,
		check:  check,
		send:   func(p *pgconn.Pipeline) { p.SendQueryParams(query.SQL, values, nil, nil, nil) },
		receive: func(p *pgconn.Pipeline) error {
			rows, err := next[*pgconn.ResultReader](p)
			if err != nil {
				return err
			}
			if unknown = types.lacks(fieldTypes(rows.FieldDescriptions())); len(unknown) == 0 {
				table = readTable(rows, types, query.Caps)
			}
			return drain(rows)
		},
	})
	if err != nil {
		return nil, nil, err
	}
	return table, unknown, nil
}

// parameters spells values as text of no declared type, which the server
// converts to whatever type the statement gives each placeholder.
func parameters(values []schema.Value) [][]byte {
	texts := make([][]byte, len(values))
	for i, value := range values {
		texts[i] = []byte(value.Text)
	}
	return texts
}

// Ping reports whether the database answers.
func (b *Backend) Ping(ctx context.Context) error {
	return b.transact(ctx, exchange{
		send:    func(*pgconn.Pipeline) {},
		receive: func(*pgconn.Pipeline) error { return nil },
	})
}

// Pool reports the use of the connections.
func (b *Backend) Pool() engine.PoolStats {
	stat := b.pool.Stat()
	return engine.PoolStats{InUse: int(stat.AcquiredConns()), Open: int(stat.TotalConns()), Max: int(stat.MaxConns())}
}

// Close waits for the calls under way and closes the connections.
func (b *Backend) Close() {
	b.end()
	b.pool.Close()
}
