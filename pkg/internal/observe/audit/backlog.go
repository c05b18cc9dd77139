package audit

import (
	"slices"
	"sync"
	"time"
)

const (
	// maxBacklog bounds the events that wait for a log which takes no lines.
	maxBacklog = 10_000
	// retryInterval is how often they are tried again while no call comes.
	retryInterval = time.Second
)

// backlog holds the lines of events, for which nobody waits. They are written before any later call's line.
type backlog struct {
	mu    sync.Mutex
	lines []fields
	// live is set once the process has something to record. Until then lines are only held.
	live bool
	// timer is set while a flush is due.
	timer *time.Timer
}

// note adds a line to the backlog, and reports whether there was room.
func (s *sink) note(line fields) bool {
	b := &s.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.lines) >= maxBacklog {
		return false
	}
	b.lines = append(b.lines, line)
	s.scheduleFlush(0)
	return true
}

// noteFirst puts a line ahead of all but the chain's start, and returns its place. It needs s.mu.
func (s *sink) noteFirst(line fields) (place int) {
	b := &s.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.chain.last.Seq == 0 {
		place = 1
	}
	b.lines = slices.Insert(b.lines, place, line)
	s.scheduleFlush(0)
	return place
}

// remove needs s.mu, so that only lines behind this one can have come meanwhile.
func (b *backlog) remove(place int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lines = slices.Delete(b.lines, place, place+1)
}

func (b *backlog) first() fields {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.lines) == 0 {
		return nil
	}
	return b.lines[0]
}

func (b *backlog) isLive() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.live
}

// goLive has the backlog written from now on without waiting for a call.
func (s *sink) goLive() {
	s.backlog.mu.Lock()
	defer s.backlog.mu.Unlock()
	s.backlog.live = true
	s.scheduleFlush(0)
}

// scheduleFlush needs backlog.mu.
func (s *sink) scheduleFlush(after time.Duration) {
	b := &s.backlog
	if !b.live || b.timer != nil || len(b.lines) == 0 || s.closed.Load() {
		return
	}
	b.timer = time.AfterFunc(after, func() {
		_ = s.do(hangTimeout, s.flushIfOpen, nil) // what fails stays in the backlog
		b.mu.Lock()
		defer b.mu.Unlock()
		b.timer = nil
		s.scheduleFlush(retryInterval)
	})
}

func (s *sink) flushIfOpen() error {
	if s.closed.Load() {
		return nil
	}
	return s.flushBacklog()
}

// flushBacklog needs s.mu.
func (s *sink) flushBacklog() error {
	for line := s.backlog.first(); line != nil; line = s.backlog.first() {
		if err := s.awaitReader(sealedSize(line)); err != nil {
			return err
		}
		written, err := s.write(line)
		if written > 0 {
			s.backlog.remove(0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
