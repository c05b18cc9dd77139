package dialect

import (
	"strings"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// AllowsFunction implements dialect.AllowList.
func (Dialect) AllowsFunction(name string) bool { return functions[name] }

// AllowsTableFunction implements dialect.AllowList. The engine takes any
// function in FROM, and one that returns a set anywhere.
func (Dialect) AllowsTableFunction(name string) bool { return functions[name] || name == "json_table" }

// AllowsOperator implements dialect.AllowList.
func (Dialect) AllowsOperator(name string) bool { return operators[name] }

// AllowsType implements dialect.AllowList. The array type of t is named _t.
func (Dialect) AllowsType(name string) bool { return types[strings.TrimPrefix(name, "_")] }

// operators holds the symbols of the engine's own operators.
var operators = sqltext.Words(`
	= <> < <= > >= + - * / % ^ |/ ||/ @ & | # ~ << >> || ^@
	~~ !~~ ~~* !~~* !~ ~* !~* ~<~ ~<=~ ~>=~ ~>~ *= *<> *< *<= *> *>=
	@> <@ && &< &> -|- <<= >>= -> ->> #> #>> #- ? ?| ?& @? @@ @@@ !! <->
	@-@ ## <<| |>> &<| |&> <^ >^ ?# ?- ?-| ?|| ~=`)

// types holds the types of plain values, as the grammar spells them. It lacks
// every type whose input is looked up in the catalog (regclass, aclitem), and
// so every table's row type.
var types = sqltext.Words(`
	bool int2 int4 int8 numeric float4 float8 money
	text varchar bpchar char name citext bytea bit varbit uuid
	date time timetz timestamp timestamptz interval
	json jsonb jsonpath tsvector tsquery
	inet cidr macaddr macaddr8 point line lseg box path polygon circle`, rangeTypes)

const rangeTypes = `
	int4range int8range numrange daterange tsrange tstzrange
	int4multirange int8multirange nummultirange datemultirange tsmultirange tstzmultirange`
