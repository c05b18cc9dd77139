// Package audit owns the audit log: one JSON line for each call, and periodic
// counts of the requests that were turned away before they became calls.
package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/jsonquote"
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

type withheldLine struct {
	Event     string `json:"event"`
	Time      string `json:"ts"`
	RequestID string `json:"request_id"`
}

// retract follows a line that got through after its call was refused for the wait. It needs sink.mu.
func (l *Log) retract(requestID string) {
	if line, err := encodeLine(withheldLine{"withheld", time.Now().UTC().Format(timeLayout), requestID}); err == nil {
		_, _ = l.sink.write(line) // without it the log overstates what left, which is the safe side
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

// callLine is encodeLine for a call. It is written out, since reflection cost each call as much as the write.
func callLine(call Call) []byte {
	line := append(make([]byte, 0, 512+len(call.SQL)), "\n"+`{"event":"tool_call","ts":"`...)
	line = call.Time.UTC().AppendFormat(line, timeLayout)
	line = jsonquote.Append(append(line, `","request_id":`...), call.RequestID)
	line = jsonquote.Append(append(line, `,"key":`...), call.Key)
	if call.Issuer != "" {
		line = jsonquote.Append(append(line, `,"issuer":`...), call.Issuer)
	}
	line = jsonquote.Append(append(line, `,"client_ip":`...), call.ClientIP)
	line = jsonquote.Append(append(line, `,"role":`...), call.Role)
	line = strconv.AppendBool(append(line, `,"pii_clearance":`...), call.PIIClearance)
	line = jsonquote.Append(append(line, `,"config_sha256":`...), call.ConfigSHA256)
	line = jsonquote.Append(append(line, `,"tool":`...), call.Tool)
	line = jsonquote.Append(append(line, `,"decision":`...), decision(call.Code))
	line = jsonquote.Append(append(line, `,"code":`...), string(call.Code))
	line = jsonquote.AppendList(append(line, `,"datasets":`...), call.Datasets)
	line = jsonquote.Append(append(line, `,"sql":`...), call.SQL)
	line = append(line, `,"sql_sha256":"`...)
	if call.SQL != "" {
		digest := sha256.Sum256([]byte(call.SQL))
		line = hex.AppendEncode(line, digest[:])
	}
	line = strconv.AppendInt(append(line, `","rows":`...), int64(call.Rows), 10)
	line = strconv.AppendBool(append(line, `,"truncated":`...), call.Truncated)
	line = strconv.AppendFloat(append(line, `,"elapsed_ms":`...), float64(call.Elapsed.Microseconds())/1000, 'f', -1, 64)
	line = strconv.AppendInt(append(line, `,"bytes_processed":`...), call.BytesProcessed, 10)
	if len(call.Lookups) > 0 {
		line = jsonquote.AppendList(append(line, `,"lookups":`...), call.Lookups)
	}
	return append(line, "}\n"...)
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
