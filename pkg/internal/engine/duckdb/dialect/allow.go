package dialect

import "strings"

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

// words makes a set of the words in lists, and of phrases written with "·".
func words(lists ...string) set {
	all := set{}
	for _, list := range lists {
		for word := range strings.FieldsSeq(list) {
			all[strings.ReplaceAll(word, "·", " ")] = true
		}
	}
	return all
}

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

var operators = words(`+ - * / // % ** ^ @ ! & | << >> ~ || && <@ @> ^@ <-> <=> -> ->>
	= == != <> < <= > >= ~~ !~~ ~~* !~~* ~~~`)

var types = words(`
	bool boolean logical bit bitstring binary blob bytea varbinary uuid guid
	tinyint smallint short int integer integral signed bigint long oid hugeint bignum varint
	int1 int2 int4 int8 int16 int32 int64 int128
	utinyint usmallint uinteger ubigint uhugeint uint8 uint16 uint32 uint64 uint128
	dec decimal numeric double float float4 float8 real
	bpchar char nvarchar string text varchar enum json variant geometry null
	date datetime interval time time_ns timetz time·with·time·zone
	timestamp timestamp_s timestamp_ms timestamp_us timestamp_ns
	timestamptz timestamptz_ns timestamp·with·time·zone
	array list map row struct tuple union`)

// aggregatesByName run the aggregate that their second argument names.
var aggregatesByName = words(`aggregate array_aggr array_aggregate list_aggr list_aggregate`)

// The engine turns these names into calls where no column has them. Those in
// constantNames give the clock or the fixed word "duckdb".
var (
	catalogNames  = words(`current_catalog current_schema`)
	constantNames = words(`current_role current_user session_user user
		current_date current_time current_timestamp localtime localtimestamp`)
)
