package audit

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	countInterval = time.Minute
	// maxSubjects bounds the lines that one kind of event adds in an interval.
	maxSubjects = 100
)

// subject identifies a count. One with only an Event collects all those
// past maxSubjects.
type subject struct {
	Event    string `json:"event"`
	ClientIP string `json:"client_ip,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Key      string `json:"key,omitempty"`
	Issuer   string `json:"issuer,omitempty"`
	Role     string `json:"role,omitempty"`
}

type countLine struct {
	subject
	Time  string `json:"ts"`
	Since string `json:"since"`
	Count int64  `json:"count"`
}

type tally struct {
	since time.Time
	count int64
}

type counts struct {
	// flushing makes Close wait for a periodic flush that is under way.
	flushing sync.Mutex

	mu       sync.Mutex
	pending  map[subject]tally
	subjects map[string]int // by event
	timer    *time.Timer
}

// FailedLogin counts a request without a valid credential. Key names the
// expired key or the unmapped subject, if any; it is never the credential.
func (l *Log) FailedLogin(clientIP, reason, key string) {
	l.count(subject{Event: "failed_login", ClientIP: clientIP, Reason: reason, Key: key}, tally{time.Now(), 1})
}

// Throttled counts a request that was past its key's rate.
func (l *Log) Throttled(key, issuer, role string) {
	l.count(subject{Event: "throttled", Key: key, Issuer: issuer, Role: role}, tally{time.Now(), 1})
}

func (l *Log) count(of subject, more tally) {
	c := &l.counts
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending == nil {
		c.pending, c.subjects = map[subject]tally{}, map[string]int{}
		// Counts that cannot be written stay pending, so the error needs no handling.
		c.timer = time.AfterFunc(countInterval, func() { _ = l.flushCounts() })
	}
	if _, known := c.pending[of]; !known {
		c.subjects[of.Event]++
		if c.subjects[of.Event] > maxSubjects {
			of = subject{Event: of.Event}
		}
	}
	if earlier, known := c.pending[of]; known {
		more.count += earlier.count
		if earlier.since.Before(more.since) {
			more.since = earlier.since
		}
	}
	c.pending[of] = more
}

func (c *counts) take() map[subject]tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.timer.Stop()
	}
	pending := c.pending
	c.pending = nil
	return pending
}

func (l *Log) flushCounts() error {
	l.counts.flushing.Lock()
	defer l.counts.flushing.Unlock()
	var failure error
	now := time.Now().UTC().Format(timeLayout)
	for of, t := range l.counts.take() {
		line := countLine{subject: of, Time: now, Since: t.since.UTC().Format(timeLayout), Count: t.count}
		keepIfFailed := func(err error) {
			if err != nil && !errors.Is(err, errAbandoned) && !l.sink.closed.Load() {
				l.count(of, t)
			}
		}
		if err := l.sink.writeLine(encodeFields(line), keepIfFailed); err != nil {
			failure = fmt.Errorf("writing the audit log: %w", err)
			keepIfFailed(err)
		}
	}
	return failure
}
