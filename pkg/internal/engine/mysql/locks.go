package mysql

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// A query that waits for a table's lock, as during a migration, holds a connection that calls to other tables need. MySQL
// cannot wait for less than a second. So once a wait has run out, only one call at a time waits for the same tables.
// The others fail at once, and are sent again by engine.RetryWhileLocked.
type lockedTables struct {
	mu   sync.Mutex
	sets []*lockedSet
}

// lockedSet holds tables of which at least one was found locked.
type lockedSet struct {
	tables []*schema.Table
	found  time.Time
	// isTried is set while a call waits for them.
	isTried bool
}

const (
	// lockMemory is how long a set is remembered if no call asks for it.
	lockMemory = 5 * time.Second
	// longestWait is a little over lock_wait_timeout. A call that has taken longer has got its locks.
	longestWait = 1100 * time.Millisecond
)

// attempt runs a query on tables, unless another call is already waiting for their locks.
func (l *lockedTables) attempt(ctx context.Context, tables []*schema.Table, run func() *engine.Failure) *engine.Failure {
	set, admitted := l.admit(tables)
	if !admitted {
		return new(tableLocked)
	}
	start := time.Now()
	failure := run()
	// The deadline has come before the wait could run out, so the lock is named as the cause.
	if set != nil && failure != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) && time.Since(start) < longestWait {
		failure = new(tableLocked)
	}
	if isLocked := failure != nil && failure.Locked && len(tables) > 0; isLocked || set != nil {
		l.record(tables, set, isLocked)
	}
	return failure
}

func (l *lockedTables) admit(tables []*schema.Table) (set *lockedSet, admitted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sets = slices.DeleteFunc(l.sets, func(s *lockedSet) bool {
		return time.Since(s.found) > lockMemory || s.isTried && time.Since(s.found) > longestWait
	})
	for _, s := range l.sets {
		if samePaths(s.tables, tables) {
			if s.isTried {
				return nil, false
			}
			s.isTried, s.found = true, time.Now()
			return s, true
		}
	}
	return nil, true
}

func (l *lockedTables) record(tables []*schema.Table, tried *lockedSet, isLocked bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sets = slices.DeleteFunc(l.sets, func(s *lockedSet) bool { return s == tried })
	if isLocked && !slices.ContainsFunc(l.sets, func(s *lockedSet) bool { return samePaths(s.tables, tables) }) {
		l.sets = append(l.sets, &lockedSet{tables: tables, found: time.Now()})
	}
}

func samePaths(a, b []*schema.Table) bool {
	return slices.EqualFunc(a, b, func(a, b *schema.Table) bool { return slices.Equal(a.Path, b.Path) })
}
