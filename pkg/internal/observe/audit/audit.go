// Package audit owns the audit log: one sealed JSON line for each call and event, and
// periodic counts of the requests that were turned away before they became calls.
package audit

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/observe/seal"
)

// timeLayout is RFC 3339 at a fixed width, so that lines sort as text.
const timeLayout = "2006-01-02T15:04:05.000Z07:00"

// Log is an open audit log. It is safe for concurrent use, and no method waits
// more than a few seconds for a stalled reader or disk.
type Log struct {
	sink   *sink
	chain  string
	counts counts

	moving sync.Mutex
	path   string
}

// Process is what a chain's `start` line tells.
type Process struct {
	Version, ConfigSHA256 string
	// Key is the log's alone from now on. Nil is the empty key.
	Key *seal.Key
}

// Open appends to the file at path, which it creates for its owner alone. With an
// empty path the log goes to stderr. A FIFO's reader may come later.
func Open(path string, stderr io.Writer, process Process) (*Log, error) {
	if process.Key == nil {
		process.Key = seal.NewKey("")
	}
	s := newSink(stderr, process.Key)
	log := &Log{sink: s, chain: s.chain.last.Chain.String(), path: path}
	log.note(startLine(process))
	err := s.do(openCloseTimeout, func() error {
		err := s.open(path)
		if errors.Is(err, errNoReader) {
			s.path, s.syncable = path, nil
			s.setStalled(true, 1)
			return nil
		}
		return err
	}, nil)
	if err != nil {
		s.worker.stop()
		return nil, fmt.Errorf("opening the audit log: %w", err)
	}
	return log, nil
}

// Flush writes the events so far, and has later ones written as they come. Without it the
// chain begins with the first call, so that a command which makes none leaves no lines.
func (l *Log) Flush() {
	_ = l.sink.do(hangTimeout, l.sink.flushIfOpen, nil) // what fails stays in the backlog
	l.sink.goLive()
}

// Chain returns the name of this log's chain.
func (l *Log) Chain() string { return l.chain }

// Length returns the number of the last line that was written.
func (l *Log) Length() uint64 { return l.sink.chain.length.Load() }

// Reloaded records a new configuration, and sends that line and all later ones to path.
// After an error nothing is recorded, and lines go where they did.
func (l *Log) Reloaded(path, configSHA256 string, changes config.Changes) error {
	l.moving.Lock()
	defer l.moving.Unlock()
	s, previous, line := l.sink, l.path, reloadLine(configSHA256, changes)
	if path == previous {
		l.note(line)
		return nil
	}
	var place int
	move := func() error {
		if err := s.open(path); err != nil {
			return err
		}
		// A chain may come back to a file that it had left, but only with this line.
		place = s.noteFirst(line)
		return nil
	}
	moveBack := func(err error) {
		if err != nil {
			return
		}
		s.backlog.remove(place)
		if s.open(previous) != nil {
			s.path, s.opened = previous, nil // the next write tries again
		}
	}
	if err := s.do(hangTimeout, move, moveBack); err != nil {
		return fmt.Errorf("opening the audit log: %w", err)
	}
	l.path = path
	return nil
}

// Reopen closes a file that was rotated, without waiting for the next line.
func (l *Log) Reopen() error {
	l.moving.Lock()
	defer l.moving.Unlock()
	if l.path == "" {
		return nil
	}
	s := l.sink
	return s.do(hangTimeout, func() error { return s.open(s.path) }, nil)
}

// Stalled reports whether the log's reader or disk has stopped taking lines. It never
// blocks, and turns false by itself when they are back.
func (l *Log) Stalled() bool { return l.sink.stalled.Load() || l.sink.worker.hung.Load() }

// Write returns once the operating system has the call's line, which is synced
// within a second. After an error, which may be that of an earlier sync, the caller
// must withhold the call's data; the next Write tries afresh.
func (l *Log) Write(call Call) error {
	requestID := call.RequestID
	err := l.sink.writeLine(callLine(call), func(err error) {
		if err == nil {
			l.retract(requestID)
		}
	})
	if err != nil {
		return fmt.Errorf("writing the audit log: %w", err)
	}
	return nil
}

// Close writes the pending counts and the `stop` line, and syncs and closes the file. Later writes fail.
func (l *Log) Close() error {
	flushErr := l.flushCounts()
	if err := l.sink.close(encodeFields(eventNow("stop"))); err != nil {
		return fmt.Errorf("closing the audit log: %w", err)
	}
	return flushErr
}
