package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	mysqldriver "github.com/go-sql-driver/mysql"

	"warehouse-mcp/pkg/internal/socket"
)

// maxRowBytes bounds one row, which the driver reads into memory whole. Every connection may hold one at once.
const maxRowBytes = 4 << 20

var errRowTooLarge = errors.New("a row is too large")

// driverConn is what is used of the driver. It is given no context, since it would answer the end of one by hanging up,
// which leaves the query running.
type driverConn interface {
	driver.Conn
	driver.QueryerContext
	driver.Validator
}

// conn is one connection. It has one user at a time, and only interrupt may be called by another.
type conn struct {
	driver driverConn
	socket *meteredSocket
	session
	lease     lease
	idleSince time.Time
	// rollback counts a ROLLBACK that was sent while the connection was idle.
	rollback sync.WaitGroup
	// answered is set once the server has answered in the exchange under way.
	answered bool
	// spoiled is set when the connection must serve nobody else, and stillRunning when the server may be at work on it too.
	spoiled, stillRunning bool
}

// meteredSocket fails when more than its allowance is read, which is the only way to stop the driver in the middle of a row.
type meteredSocket struct {
	net.Conn
	allowance int
	exceeded  bool
	// err is the first error of the connection itself, which the driver only logs.
	err error
}

func (s *meteredSocket) Read(buffer []byte) (int, error) {
	if s.allowance <= 0 {
		s.exceeded = true
		return 0, errRowTooLarge
	}
	n, err := s.Conn.Read(buffer[:min(len(buffer), s.allowance)])
	s.allowance -= n
	if s.err == nil {
		s.err = err
	}
	return n, err
}

func (s *meteredSocket) renew() { s.allowance = maxRowBytes }

// connect opens a connection and sets its session up.
func connect(config *mysqldriver.Config) (*conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), config.Timeout)
	defer cancel()
	c := &conn{}
	config = config.Clone()
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		dialed, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		c.socket = &meteredSocket{Conn: socket.Direct(dialed), allowance: maxRowBytes}
		return c.socket, nil
	}
	connector, err := mysqldriver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	opened, err := connector.Connect(ctx)
	if err != nil {
		return nil, c.cause(err)
	}
	c.driver = opened.(driverConn)
	stop := context.AfterFunc(ctx, c.interrupt)
	if err = c.startSession(); !stop() {
		err = ctx.Err()
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// interrupt makes what the connection is doing fail at once. The server does not notice.
func (c *conn) interrupt() { _ = c.socket.SetDeadline(time.Unix(1, 0)) }

func (c *conn) close() {
	_ = c.socket.SetDeadline(time.Now().Add(time.Second))
	_ = c.driver.Close() // it is closed even so
}

// cause finds what lies behind the driver's "invalid connection".
func (c *conn) cause(err error) error {
	switch {
	case c.socket == nil || !errors.Is(err, mysqldriver.ErrInvalidConn) && !errors.Is(err, driver.ErrBadConn):
		return err
	case c.socket.exceeded:
		return errRowTooLarge
	case c.socket.err != nil:
		return fmt.Errorf("the connection was lost: %w", c.socket.err)
	}
	return err
}

// query sends a statement in the text protocol. Close the rows afterwards.
func (c *conn) query(sql string) (driver.Rows, error) {
	c.socket.renew()
	rows, err := c.driver.QueryContext(context.Background(), sql, nil)
	if err != nil {
		return nil, c.cause(err)
	}
	c.answered = true
	return rows, nil
}

// each runs a statement of the gateway's own, and visits its rows. NULL is the empty string.
func (c *conn) each(sql string, visit func(row []string)) error {
	rows, err := c.query(sql)
	if err != nil {
		return err
	}
	values := make([]driver.Value, len(rows.Columns()))
	for err == nil && len(values) > 0 {
		c.socket.renew()
		if err = rows.Next(values); err == nil {
			visit(asTexts(values))
		}
	}
	if closeErr := rows.Close(); err == nil || errors.Is(err, io.EOF) {
		err = closeErr
	}
	return c.cause(err)
}

func asTexts(values []driver.Value) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		if text, ok := value.([]byte); ok {
			texts[i] = string(text)
		} else if value != nil {
			texts[i] = fmt.Sprint(value)
		}
	}
	return texts
}

func (c *conn) exec(sql string) error { return c.each(sql, func([]string) {}) }

func (c *conn) rows(sql string) (all [][]string, err error) {
	err = c.each(sql, func(row []string) { all = append(all, row) })
	return all, err
}

// row is for a statement that gives one.
func (c *conn) row(sql string) ([]string, error) {
	all, err := c.rows(sql)
	if err != nil {
		return nil, err
	}
	if len(all) != 1 {
		return nil, fmt.Errorf("the server answered with %d rows, not one", len(all))
	}
	return all[0], nil
}

// prepare has the server read one statement. Close it afterwards.
func (c *conn) prepare(sql string) (driver.Stmt, error) {
	c.socket.renew()
	statement, err := c.driver.Prepare(sql)
	if err != nil {
		return nil, c.cause(err)
	}
	c.answered = true
	return statement, nil
}

// execute runs a prepared statement. Close the rows afterwards.
func (c *conn) execute(statement driver.Stmt, args []any) (driver.Rows, error) {
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	c.socket.renew()
	rows, err := statement.(driver.StmtQueryContext).QueryContext(context.Background(), named)
	return rows, c.cause(err)
}
