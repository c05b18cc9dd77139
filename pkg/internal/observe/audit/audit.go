// Package audit owns the audit log: one JSON line for each call, and periodic
// counts of the requests that were turned away before they became calls.
package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"warehouse-mcp/pkg/internal/fault"
)

// timeLayout is RFC 3339 at a fixed width, so that lines sort as text.
const timeLayout = "2006-01-02T15:04:05.000Z07:00"

// Call is the record of one tool call. No field may hold a data value, a
// literal or a credential.
type Call struct {
	Time      time.Time
	RequestID string
	// Key is a key's name, or with an Issuer a token's subject.
	Key, Issuer  string
	ClientIP     string
	Role         string
	PIIClearance bool
	ConfigSHA256 string
	Tool         string
	// Code is empty for a call that was answered.
	Code     fault.Code
	Datasets []string
	// SQL must already be free of literals and comments.
	SQL            string
	Rows           int
	Truncated      bool
	Elapsed        time.Duration
	BytesProcessed int64
	// Lookups holds the pseudonym of each raw value that the call looked up, or was refused to.
	Lookups []string
}

// Log is an open audit log. It is safe for concurrent use, and no method waits
// more than a few seconds for a stalled reader or disk.
type Log struct {
	sink   *sink
	counts counts

	moving sync.Mutex
	path   string
}

// Open appends to the file at path, which it creates for its owner alone. With an
// empty path the log goes to stderr. A FIFO's reader may come later.
func Open(path string, stderr io.Writer) (*Log, error) {
	s := newSink(stderr)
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
	return &Log{sink: s, path: path}, nil
}

// Move sends later lines to another path. After an error they go where they did.
func (l *Log) Move(path string) error {
	l.moving.Lock()
	defer l.moving.Unlock()
	s, previous := l.sink, l.path
	if path == previous {
		return nil
	}
	moveBack := func(err error) {
		if err == nil && s.open(previous) != nil {
			s.path, s.opened = previous, nil // the next write tries again
		}
	}
	if err := s.do(hangTimeout, func() error { return s.open(path) }, moveBack); err != nil {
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
	err := l.sink.writeJSON(newCallLine(call), func(err error) {
		if err == nil {
			l.retract(requestID)
		}
	})
	if err != nil {
		return fmt.Errorf("writing the audit log: %w", err)
	}
	return nil
}

type withheldLine struct {
	Event     string `json:"event"`
	Time      string `json:"ts"`
	RequestID string `json:"request_id"`
}

// retract follows a line that got through after its call was refused for the wait. It needs sink.mu.
func (l *Log) retract(requestID string) {
	if line, err := encodeLine(withheldLine{"withheld", time.Now().UTC().Format(timeLayout), requestID}); err == nil {
		_ = l.sink.write(line) // without it the log overstates what left, which is the safe side
	}
}

// Close writes the pending counts, and syncs and closes the file. Later writes fail.
func (l *Log) Close() error {
	flushErr := l.flushCounts()
	if err := l.sink.close(); err != nil {
		return fmt.Errorf("closing the audit log: %w", err)
	}
	return flushErr
}

type callLine struct {
	Event          string     `json:"event"`
	Time           string     `json:"ts"`
	RequestID      string     `json:"request_id"`
	Key            string     `json:"key"`
	Issuer         string     `json:"issuer,omitempty"`
	ClientIP       string     `json:"client_ip"`
	Role           string     `json:"role"`
	PIIClearance   bool       `json:"pii_clearance"`
	ConfigSHA256   string     `json:"config_sha256"`
	Tool           string     `json:"tool"`
	Decision       string     `json:"decision"`
	Code           fault.Code `json:"code"`
	Datasets       []string   `json:"datasets"`
	SQL            string     `json:"sql"`
	SQLSHA256      string     `json:"sql_sha256"`
	Rows           int        `json:"rows"`
	Truncated      bool       `json:"truncated"`
	ElapsedMS      float64    `json:"elapsed_ms"`
	BytesProcessed int64      `json:"bytes_processed"`
	Lookups        []string   `json:"lookups,omitempty"`
}

func newCallLine(call Call) *callLine {
	line := &callLine{
		Event:          "tool_call",
		Time:           call.Time.UTC().Format(timeLayout),
		RequestID:      call.RequestID,
		Key:            call.Key,
		Issuer:         call.Issuer,
		ClientIP:       call.ClientIP,
		Role:           call.Role,
		PIIClearance:   call.PIIClearance,
		ConfigSHA256:   call.ConfigSHA256,
		Tool:           call.Tool,
		Decision:       decision(call.Code),
		Code:           call.Code,
		Datasets:       call.Datasets,
		SQL:            call.SQL,
		Rows:           call.Rows,
		Truncated:      call.Truncated,
		ElapsedMS:      float64(call.Elapsed.Microseconds()) / 1000,
		BytesProcessed: call.BytesProcessed,
		Lookups:        call.Lookups,
	}
	if line.Datasets == nil {
		line.Datasets = []string{}
	}
	if call.SQL != "" {
		digest := sha256.Sum256([]byte(call.SQL))
		line.SQLSHA256 = hex.EncodeToString(digest[:])
	}
	return line
}

func decision(code fault.Code) string {
	switch {
	case code == "":
		return "allowed"
	case code.Denied():
		return "denied"
	default:
		return "error"
	}
}
