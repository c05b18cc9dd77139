package dialect

import (
	"cmp"
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Any names the type of a column that may hold anything.
const Any = "ANY"

// Affinity gives the storage class that a type's name asks for. The rules and
// their order are the engine's.
func Affinity(typeName string) string {
	name := sqltext.Fold(typeName)
	has := func(part string) bool { return strings.Contains(name, part) }
	switch {
	case has("int"):
		return "integer"
	case has("char"), has("clob"), has("text"):
		return "text"
	case has("blob"):
		return "blob"
	case has("real"), has("floa"), has("doub"): //nolint:misspell // the engine looks for just these letters
		return "real"
	}
	return "numeric"
}

// namedKinds holds the names that say more than their affinity does, and those
// whose affinity misleads.
var namedKinds = map[string]schema.Kind{
	"bool": schema.Bool, "boolean": schema.Bool,
	"date": schema.Date, "time": schema.Time, "time without time zone": schema.Time,
	"datetime": schema.Timestamp, "datetime2": schema.Timestamp, "smalldatetime": schema.Timestamp,
	"timestamp": schema.Timestamp, "timestamp without time zone": schema.Timestamp,
	"timestamptz": schema.Instant, "timestamp with time zone": schema.Instant, "datetimeoffset": schema.Instant,
	"uuid": schema.UUID, "guid": schema.UUID, "uniqueidentifier": schema.UUID,
	"dec": schema.Decimal, "decimal": schema.Decimal, "money": schema.Decimal,
	"num": schema.Decimal, "number": schema.Decimal, "numeric": schema.Decimal,
	"binary": schema.Bytes, "bytea": schema.Bytes, "varbinary": schema.Bytes,
	"interval": schema.Text, "point": schema.Text,
}

var affinityKinds = map[string]schema.Kind{
	"integer": schema.Integer, "text": schema.Text, "blob": schema.Bytes, "real": schema.Float, "numeric": schema.Text,
}

// TypeOf reads a declared type, which may be empty. One that says nothing of
// its values has the kind Text, since any value can be searched and redacted
// as text; Untyped tells it from a text column.
func TypeOf(declared string) schema.Type {
	before, size, _ := strings.Cut(declared, "(")
	_, after, _ := strings.Cut(size, ")")
	kind, named := namedKinds[strings.Join(strings.Fields(sqltext.Fold(before+" "+after)), " ")]
	if !named {
		kind = affinityKinds[Affinity(declared)]
	}
	return schema.Type{Kind: kind, Name: cmp.Or(strings.ToUpper(declared), Any)}
}
