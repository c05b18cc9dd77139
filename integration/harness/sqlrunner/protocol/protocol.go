// Package protocol owns the messages between the harness and sqlrunner, which travel as gobs.
package protocol

import (
	"encoding/gob"
	"time"
)

func init() { gob.Register(time.Time{}) }

// Request is a query, or a script whose rows are not wanted.
type Request struct {
	SQL      string
	IsScript bool
}

// Response is a result, or else an error.
type Response struct {
	Columns []string
	// Rows holds nil, float64, time.Time, or else a value's text.
	Rows [][]any
	// Took is the time in the driver.
	Took  time.Duration
	Error string
}
