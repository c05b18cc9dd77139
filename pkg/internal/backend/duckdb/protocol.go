package duckdb

import (
	"warehouse-mcp/pkg/internal/backend"
	"warehouse-mcp/pkg/internal/result"
	"warehouse-mcp/pkg/internal/schema"
)

// A child reads gob-encoded requests from one pipe and writes to another. It
// answers each request with two replies: an empty receipt, then the outcome.
// The receipt tells a child that died of a query from one that was dead before.
const (
	childVariable = "WAREHOUSE_MCP_INTERNAL_DUCKDB_CHILD"
	requestsFD    = 3
	repliesFD     = 4
)

type operation uint8

const (
	// opOpen is a child's first request.
	opOpen operation = iota
	opTables
	opSurvey
	opDescribe
	opRun
	// opInterrupt cancels the request before it, and gets no reply of its own.
	opInterrupt
)

type request struct {
	Op      operation
	Options Options
	Names   [][]string
	Query   backend.Query
}

type reply struct {
	// Tables is keyed by position in request.Names.
	Tables   map[int]schema.Table
	Surveyed []schema.Surveyed
	Columns  []schema.Column
	Result   *result.Table
	Failure  *backend.Failure
	// Spent is set by a child that must not be used again.
	Spent bool
}
