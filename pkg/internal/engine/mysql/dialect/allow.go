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

// insteadOf says what to write for the functions and types that callers bring from other engines.
var insteadOf = map[string]string{
	"array_agg":   "json_arrayagg(x) or group_concat(x)",
	"bool_and":    "min(x)",
	"bool_or":     "max(x)",
	"count_if":    "sum(condition)",
	"date_diff":   "timestampdiff(DAY, a, b)",
	"date_part":   "extract(YEAR FROM x)",
	"date_trunc":  "date(x), or date_format(x, '%Y-%m-01') for a month",
	"dateadd":     "x + INTERVAL 1 DAY",
	"getdate":     "now()",
	"listagg":     "group_concat(x ORDER BY y SEPARATOR ', ')",
	"random":      "rand()",
	"safe_divide": "a / b, which is NULL where b is 0",
	"strftime":    "date_format(x, '%Y-%m-%d')",
	"string_agg":  "group_concat(x ORDER BY y SEPARATOR ', ')",

	"bigint": "SIGNED", "int64": "SIGNED", "smallint": "SIGNED", "bool": "x <> 0", "boolean": "x <> 0", "float64": "DOUBLE",
	"numeric": "DECIMAL(20, 2)", "string": "CHAR", "text": "CHAR", "timestamp": "DATETIME",
}
