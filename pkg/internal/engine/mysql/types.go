package mysql

import (
	"cmp"
	"fmt"
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// kinds holds the kind of each type that has one, by its name without a size or a sign.
var kinds = map[string]schema.Kind{
	"tinyint": schema.Integer, "smallint": schema.Integer, "mediumint": schema.Integer, "int": schema.Integer, "bigint": schema.Integer,
	"year": schema.Integer, "bit": schema.Integer, "decimal": schema.Decimal, "float": schema.Float, "double": schema.Float,
	"char": schema.Text, "varchar": schema.Text, "text": schema.Text, "enum": schema.Text, "set": schema.Text,
	"binary": schema.Bytes, "varbinary": schema.Bytes, "blob": schema.Bytes, "uuid": schema.UUID,
	"date": schema.Date, "time": schema.Time, "datetime": schema.Timestamp, "timestamp": schema.Instant,
}

// families gives one name to the types that the protocol does not tell apart.
var families = map[string]string{
	"tinytext": "text", "mediumtext": "text", "longtext": "text", "tinyblob": "blob", "mediumblob": "blob", "longblob": "blob",
	"point": "geometry", "linestring": "geometry", "polygon": "geometry", "multipoint": "geometry", "multilinestring": "geometry",
	"multipolygon": "geometry", "geometrycollection": "geometry", "geomcollection": "geometry",
}

// typeOf is the one place that names a type, so that a table and a query on it agree. size is what stands in parentheses.
func typeOf(base, size string, unsigned bool) schema.Type {
	base = cmp.Or(families[base], base)
	t := schema.Type{Kind: kinds[base], Name: base}
	switch {
	case base == "tinyint" && size == "1" && !unsigned:
		t = schema.Type{Kind: schema.Bool, Name: "boolean"}
	case base == "bit" && size == "1":
		t.Kind = schema.Bool
	case base == "decimal":
		t.Name += "(" + size + ")"
	case unsigned && strings.HasSuffix(base, "int"):
		t.Name += " unsigned"
	}
	return t
}

// declaredType reads the catalog's column_type, such as "int(10) unsigned zerofill".
func declaredType(declared, collation string) schema.Type {
	base := declared[:strings.IndexAny(declared+" ", "( ")]
	size, attributes, _ := strings.Cut(strings.TrimPrefix(declared[len(base):], "("), ")")
	if !strings.HasPrefix(declared[len(base):], "(") {
		size, attributes = "", size
	}
	return withCollation(typeOf(strings.ToLower(base), size, strings.Contains(attributes, "unsigned")), collation)
}

func withCollation(t schema.Type, collation string) schema.Type {
	if t.Kind == schema.Text {
		t.Collation, t.Encoding = collation, encodingOf(collation)
	}
	return t
}

// encodingOf gives the character set, with which every collation's name starts. It is empty for utf8mb4.
func encodingOf(collation string) string {
	if encoding, _, _ := strings.Cut(collation, "_"); encoding != "utf8mb4" {
		return encoding
	}
	return ""
}

// fieldCode is the protocol's number for a type.
type fieldCode uint8

const (
	codeFloat  fieldCode = 4
	codeDouble fieldCode = 5
	codeBit    fieldCode = 16
	codeJSON   fieldCode = 245
)

var (
	codeNames = map[fieldCode]string{
		0: "decimal", 1: "tinyint", 2: "smallint", 3: "int", codeFloat: "float", codeDouble: "double", 6: "null", 7: "timestamp",
		8: "bigint", 9: "mediumint", 10: "date", 11: "time", 12: "datetime", 13: "year", 14: "date", 15: "varchar", codeBit: "bit",
		242: "vector", codeJSON: "json", 246: "decimal", 247: "enum", 248: "set",
		249: "text", 250: "text", 251: "text", 252: "text", 253: "varchar", 254: "char", 255: "geometry",
	}
	binaryNames = map[string]string{"char": "binary", "varchar": "varbinary", "text": "blob"}
)

// resultType has no collation, since the server gives that of the connection.
func (f field) resultType() schema.Type {
	base, size := cmp.Or(codeNames[f.code], "unknown"), ""
	switch {
	case f.isEnum:
		base = "enum"
	case f.isSet:
		base = "set"
	case base == "decimal":
		size = fmt.Sprintf("%d,%d", f.precision(), f.decimals)
	case f.binary && binaryNames[base] != "":
		base = binaryNames[base]
	case f.length == 1:
		size = "1"
	}
	return typeOf(base, size, f.unsigned)
}

// settledNames gives one name to the types that a temporary table may turn into each other.
var settledNames = map[schema.Kind]string{
	schema.Integer: "bigint", schema.Bool: "bigint", schema.Decimal: "decimal", schema.Float: "double",
	schema.Text: "text", schema.Bytes: "blob",
}

// settledName is the type's name for a result. Whether a value has been through a temporary table
// depends on the plan, which a result must not show, since hidden rows have a part in it.
func (f field) settledName() string {
	t := f.resultType()
	return cmp.Or(settledNames[t.Kind], t.Name)
}

// precision is a decimal's width without its sign and its point.
func (f field) precision() int {
	digits := f.length - min(f.decimals, 1)
	if !f.unsigned {
		digits--
	}
	return digits
}
