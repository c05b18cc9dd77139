package dialect

import (
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// AllowsFunction implements dialect.AllowList.
func (Dialect) AllowsFunction(name string) bool {
	return scalars[name] || aggregates[name] || volatile[name]
}

// AllowsTableFunction implements dialect.AllowList.
func (Dialect) AllowsTableFunction(name string) bool { return name == "json_table" }

// AllowsOperator implements dialect.AllowList. Nobody can add an operator to these servers, so Facts reports none.
func (Dialect) AllowsOperator(string) bool { return false }

// AllowsType implements dialect.AllowList. A type goes by its first word.
func (Dialect) AllowsType(name string) bool { return types[name] }

// types holds those that either server casts to. MySQL lacks int, integer, varchar and the last line.
var types = sqltext.Words(`
	binary char character date datetime dec decimal double float int integer json nchar real signed time unsigned varchar year
	inet4 inet6 uuid`)

// foreignTypes says what to cast to in place of a type that neither server casts to.
var foreignTypes = map[string]string{
	"bigint": "SIGNED", "int64": "SIGNED", "smallint": "SIGNED", "bool": "SIGNED", "boolean": "SIGNED", "float64": "DOUBLE",
	"numeric": "DECIMAL(20, 2)", "string": "CHAR", "text": "CHAR", "timestamp": "DATETIME",
}
