// Package audit owns the audit log: one JSON line for each call, and periodic
// counts of the requests that were turned away before they became calls.
package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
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
}

// Log is an open audit log. It is safe for concurrent use.
type Log struct {
	sink   *sink
	counts counts
}

// Open appends to the file at path, which it creates for its owner alone. With
// an empty path the log goes to stderr.
func Open(path string, stderr io.Writer) (*Log, error) {
	l := &Log{sink: newSink(stderr)}
	if err := l.Move(path); err != nil {
		return nil, err
	}
	return l, nil
}

// Move sends later lines to another path. After an error they go where they did.
func (l *Log) Move(path string) error {
	s := l.sink
	s.mu.Lock()
	defer s.mu.Unlock()
	if path == s.path {
		return nil
	}
	if err := s.open(path); err != nil {
		return fmt.Errorf("opening the audit log: %w", err)
	}
	return nil
}

// Reopen closes a file that was rotated, without waiting for the next line.
func (l *Log) Reopen() error {
	s := l.sink
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.path == "" {
		return nil
	}
	return s.open(s.path)
}

// Write returns once the operating system has the call's line, which is synced
// within a second. After an error, which may be that of an earlier sync, the caller
// must withhold the call's data; the next Write tries afresh.
func (l *Log) Write(call Call) error {
	if err := l.sink.writeJSON(newCallLine(call)); err != nil {
		return fmt.Errorf("writing the audit log: %w", err)
	}
	return nil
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
