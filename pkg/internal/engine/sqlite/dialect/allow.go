package dialect

import (
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// AllowsFunction implements dialect.AllowList.
func (Dialect) AllowsFunction(name string) bool { return scalars[name] || aggregates[name] }

// AllowsTableFunction implements dialect.AllowList.
func (Dialect) AllowsTableFunction(name string) bool { return tableFunctions[name] }

// AllowsOperator implements dialect.AllowList.
func (Dialect) AllowsOperator(name string) bool { return operators[name] }

// AllowsType implements dialect.AllowList. A cast may name any type, which
// stands for one of five affinities. Facts reports that one.
func (Dialect) AllowsType(name string) bool { return affinities[name] }

var tableFunctions = sqltext.Words(`json_each json_tree jsonb_each jsonb_tree`)

// operators lacks MATCH, which searches every column of a full-text table.
var operators = sqltext.Words(`or and not = <> < <= > >= & | ~ << >> + - * / % || -> ->> like glob regexp`)

var affinities = sqltext.Words(`integer text blob real numeric`)
