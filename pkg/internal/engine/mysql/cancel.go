package mysql

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// The wait between attempts to end a session doubles, up to maxBackoff.
const firstBackoff, maxBackoff = 2 * time.Millisecond, time.Second

// thread names a session in the server. Its id alone could be another's, after a restart or behind a load balancer.
type thread struct{ id, client string }

// clientOf gives the address from which a session of this login has connected.
// MySQL's information_schema.processlist would fail while any caller's query holds an emoji.
func (c *conn) clientOf(id string) (client string, exists bool, err error) {
	err = c.each("SHOW PROCESSLIST", func(row []string) {
		if row[0] == id {
			client, exists = row[2], true
		}
	})
	return client, exists, err
}

// abandon closes a connection on which the server may still be at work, and calls ended once that has stopped.
//
// Hanging up is not enough, since the server notices only when it next writes. The whole session is killed, and not just
// its query: KILL QUERY is lost if it comes before the query has begun, and could meet the next one if it comes late.
func (b *Backend) abandon(c *conn, ended func()) {
	c.spoiled = true
	c.interrupt()
	b.pool.put(c)
	b.kills.Add(1)
	go func() {
		defer b.kills.Add(-1)
		defer ended()
		for backoff := firstBackoff; b.kill(c.thread) && !closesWithin(b.lifetime.Done(), backoff); {
			backoff = min(2*backoff, maxBackoff)
		}
	}()
}

// kill reports whether the session may still exist. A server that is out of reach is left to its own time-out.
func (b *Backend) kill(victim thread) (mayExist bool) {
	select {
	case b.killTurn <- struct{}{}:
		defer func() { <-b.killTurn }()
	case <-b.lifetime.Done():
		return false
	}
	ctx, cancel := context.WithTimeout(b.lifetime, connectTimeout)
	defer cancel()
	c, isNew, err := b.pool.get(ctx, nil)
	if err != nil {
		return isServerFull(err)
	}
	defer b.pool.put(c)
	stop := context.AfterFunc(ctx, c.interrupt)
	client, exists, err := c.clientOf(victim.id)
	if mayExist = exists && client == victim.client && victim.id != c.thread.id; mayExist {
		err = c.exec("KILL " + victim.id)
	}
	if c.spoiled = !stop(); numberOf(err) != 0 || err == nil {
		return mayExist
	}
	return !isNew && !errors.Is(ctx.Err(), context.DeadlineExceeded) // the connection had died in the pool
}

// killCount counts the sessions that are being ended.
type killCount struct{ atomic.Int64 }

func (k *killCount) await(patience time.Duration) {
	for deadline := time.Now().Add(patience); k.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(firstBackoff)
	}
}
