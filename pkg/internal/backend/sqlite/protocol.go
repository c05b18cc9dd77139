package sqlite

import (
	"warehouse-mcp/pkg/internal/backend"
	"warehouse-mcp/pkg/internal/result"
	"warehouse-mcp/pkg/internal/schema"
)

// childVariable holds the path of a child's database. A child reads gob-encoded
// requests from standard input, and writes a reply to each on standard output.
const childVariable = "WAREHOUSE_MCP_INTERNAL_SQLITE_CHILD"

type operation uint8

const (
	opTables operation = iota
	opDescribe
	opRun
	opSurvey
)

type request struct {
	Op    operation
	Names [][]string
	Query backend.Query
}

type reply struct {
	// Tables is keyed by position in request.Names.
	Tables  map[int]schema.Table
	Columns []schema.Column
	Result  *result.Table
	Survey  []schema.Surveyed
	Failure *backend.Failure
}
