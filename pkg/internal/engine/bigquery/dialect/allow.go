package dialect

import (
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// AllowsFunction implements dialect.AllowList.
func (Dialect) AllowsFunction(name string) bool { return functions[name] }

// AllowsTableFunction implements dialect.AllowList. BigQuery's take a table, a
// model or a connection, and UNNEST is syntax.
func (Dialect) AllowsTableFunction(string) bool { return false }

// AllowsOperator implements dialect.AllowList. The grammar fixes the operators
// and nobody can define one, so Facts reports none.
func (Dialect) AllowsOperator(string) bool { return false }

// AllowsType implements dialect.AllowList.
func (Dialect) AllowsType(name string) bool { return types[name] }

// types leaves out ARRAY, STRUCT and RANGE, which are syntax.
var types = sqltext.Words(`bool boolean bytes string json geography
	int64 int smallint integer bigint tinyint byteint
	numeric decimal bignumeric bigdecimal float64
	date time datetime timestamp interval`)

// namespaces qualify built-in functions, allowed or not, and ignore case.
var namespaces = sqltext.Words(`aead ai hll_count keys kll_quantiles ml net obj`)
