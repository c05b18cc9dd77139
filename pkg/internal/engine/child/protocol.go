package child

import (
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// A child reads gob-encoded requests from one pipe and writes to another. It
// answers each request with two replies: an empty receipt, then the outcome.
// The receipt tells a child that died of a query from one that was dead before.
const (
	requestsFD = 3
	repliesFD  = 4
)

// Operation is the kind of a request.
type Operation uint8

// A Handler gets every operation but opStart and OpInterrupt.
const (
	// opStart is a child's first request.
	opStart Operation = iota
	OpTables
	OpSurvey
	OpDescribe
	OpRun
	// OpInterrupt cancels the request before it, and gets no reply of its own.
	OpInterrupt
)

// Request is what the gateway asks of a child.
type Request struct {
	Op      Operation
	Options Options
	Names   [][]string
	Query   engine.Query
}

// Reply is a receipt or an outcome.
type Reply struct {
	// Tables is keyed by position in Request.Names.
	Tables   map[int]schema.Table
	Surveyed []schema.Surveyed
	Columns  []schema.Column
	Result   *result.Table
	Failure  *engine.Failure
	// MustReplace is set by a child that must not be used again, such as one that has little memory left.
	MustReplace bool
}
