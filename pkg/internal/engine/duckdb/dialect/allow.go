package dialect

import (
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// AllowsFunction implements dialect.AllowList.
func (Dialect) AllowsFunction(name string) bool { return functions[name] }

// AllowsTableFunction implements dialect.AllowList.
func (Dialect) AllowsTableFunction(name string) bool {
	_, allowed := tableFunctionColumns[name]
	return allowed
}

// AllowsOperator implements dialect.AllowList.
func (Dialect) AllowsOperator(name string) bool { return operators[name] }

// AllowsType implements dialect.AllowList.
func (Dialect) AllowsType(name string) bool { return types[name] }

// tableFunctionColumns holds the table functions that read only their
// arguments, each with the columns that it gives.
var tableFunctionColumns = map[string][]string{
	"generate_series": {"generate_series"},
	"json_each":       jsonTreeColumns,
	"json_tree":       jsonTreeColumns,
	"range":           {"range"},
	"repeat":          nil,
	"repeat_row":      nil,
	"unnest":          {"unnest"},
}

var jsonTreeColumns = []string{"key", "value", "type", "atom", "id", "parent", "fullkey", "path"}

var operators = sqltext.Words(`+ - * / // % ** ^ @ ! & | << >> ~ || && <@ @> ^@ <-> <=> -> ->>
	= == != <> < <= > >= ~~ !~~ ~~* !~~* ~~~`)

var types = withPhrases(sqltext.Words(`
	bool boolean logical bit bitstring binary blob bytea varbinary uuid guid
	tinyint smallint short int integer integral signed bigint long oid hugeint bignum varint
	int1 int2 int4 int8 int16 int32 int64 int128
	utinyint usmallint uinteger ubigint uhugeint uint8 uint16 uint32 uint64 uint128
	dec decimal numeric double float float4 float8 real
	bpchar char nvarchar string text varchar enum json variant geometry null
	date datetime interval time time_ns timetz
	timestamp timestamp_s timestamp_ms timestamp_us timestamp_ns
	timestamptz timestamptz_ns
	array list map row struct tuple union`), "time with time zone", "timestamp with time zone")

func withPhrases(names sqltext.Set, phrases ...string) sqltext.Set {
	names.AddFolded(phrases...)
	return names
}

// aggregatesByName run the aggregate that their second argument names.
var aggregatesByName = sqltext.Words(`aggregate array_aggr array_aggregate list_aggr list_aggregate`)

// The engine turns these names into calls where no column has them. Those in
// harmlessCallNames give the clock or the fixed word "duckdb".
var (
	catalogCallNames  = sqltext.Words(`current_catalog current_schema`)
	harmlessCallNames = sqltext.Words(`current_role current_user session_user user
		current_date current_time current_timestamp localtime localtimestamp`)
)
