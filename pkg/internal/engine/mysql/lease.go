package mysql

import (
	"slices"
	"time"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// Checking a query's tables costs the server more than a key lookup does. But no table can be altered while a transaction
// that has opened it lasts. So a connection keeps its transaction for a moment, and further queries on the same tables
// need no check. An ALTER TABLE waits that much longer for its lock, and so does all that queues behind it.
const (
	leaseTime          = 40 * time.Millisecond
	leaseCheckInterval = 10 * time.Millisecond
)

// lease is a connection's open transaction. The zero value is none.
type lease struct {
	until time.Time
	// tables are locked, and were found unchanged since.
	tables []*schema.Table
}

func (l lease) isHeld() bool { return !l.until.IsZero() }

func (l lease) hasRunOut(now time.Time) bool { return l.isHeld() && !now.Before(l.until) }

// covers asks for the very same tables, so that a long query keeps no others locked.
func (l lease) covers(tables []*schema.Table, now time.Time) bool {
	return len(tables) > 0 && now.Before(l.until) && slices.Equal(l.tables, tables)
}

// beginLease also ends the one before.
func (c *conn) beginLease() error {
	c.lease = lease{until: time.Now().Add(leaseTime)}
	return c.exec("START TRANSACTION READ ONLY")
}

func (c *conn) endLease() error {
	if !c.lease.isHeld() {
		return nil
	}
	c.lease = lease{}
	return c.rollBack()
}

func (c *conn) rollBack() error {
	err := c.exec("ROLLBACK")
	if err != nil {
		c.close()
	}
	return err
}

// endLeaseInBackground is for an idle connection. Its next user must wait for c.rollback.
func (c *conn) endLeaseInBackground() {
	c.lease = lease{}
	c.rollback.Go(func() {
		_ = c.socket.SetDeadline(time.Now().Add(time.Second))
		_ = c.rollBack() // the next user finds the connection closed
		_ = c.socket.SetDeadline(time.Time{})
	})
}
