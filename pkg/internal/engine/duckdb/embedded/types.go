package embedded

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// typeTimestampTZNS is DUCKDB_TYPE_TIMESTAMP_TZ_NS, which package mapping lacks.
const typeTimestampTZNS mapping.Type = 42

// plainTypes holds the types that have no parameters and whose values can be read.
var plainTypes = map[mapping.Type]schema.Type{
	mapping.TypeSQLNull:     {Name: "NULL"},
	mapping.TypeBoolean:     {Name: "BOOLEAN", Kind: schema.Bool},
	mapping.TypeTinyInt:     {Name: "TINYINT", Kind: schema.Integer},
	mapping.TypeSmallInt:    {Name: "SMALLINT", Kind: schema.Integer},
	mapping.TypeInteger:     {Name: "INTEGER", Kind: schema.Integer},
	mapping.TypeBigInt:      {Name: "BIGINT", Kind: schema.Integer},
	mapping.TypeHugeInt:     {Name: "HUGEINT", Kind: schema.Integer},
	mapping.TypeUTinyInt:    {Name: "UTINYINT", Kind: schema.Integer},
	mapping.TypeUSmallInt:   {Name: "USMALLINT", Kind: schema.Integer},
	mapping.TypeUInteger:    {Name: "UINTEGER", Kind: schema.Integer},
	mapping.TypeUBigInt:     {Name: "UBIGINT", Kind: schema.Integer},
	mapping.TypeUHugeInt:    {Name: "UHUGEINT", Kind: schema.Integer},
	mapping.TypeBigNum:      {Name: "BIGNUM", Kind: schema.Integer},
	mapping.TypeFloat:       {Name: "FLOAT", Kind: schema.Float},
	mapping.TypeDouble:      {Name: "DOUBLE", Kind: schema.Float},
	mapping.TypeVarchar:     {Name: "VARCHAR", Kind: schema.Text},
	mapping.TypeBlob:        {Name: "BLOB", Kind: schema.Bytes},
	mapping.TypeUUID:        {Name: "UUID", Kind: schema.UUID},
	mapping.TypeDate:        {Name: "DATE", Kind: schema.Date},
	mapping.TypeTime:        {Name: "TIME", Kind: schema.Time},
	mapping.TypeTimeNS:      {Name: "TIME_NS", Kind: schema.Time},
	mapping.TypeTimeTZ:      {Name: "TIME WITH TIME ZONE"},
	mapping.TypeTimestamp:   {Name: "TIMESTAMP", Kind: schema.Timestamp},
	mapping.TypeTimestampS:  {Name: "TIMESTAMP_S", Kind: schema.Timestamp},
	mapping.TypeTimestampMS: {Name: "TIMESTAMP_MS", Kind: schema.Timestamp},
	mapping.TypeTimestampNS: {Name: "TIMESTAMP_NS", Kind: schema.Timestamp},
	mapping.TypeTimestampTZ: {Name: "TIMESTAMP WITH TIME ZONE", Kind: schema.Instant},
	typeTimestampTZNS:       {Name: "TIMESTAMPTZ_NS", Kind: schema.Instant},
	mapping.TypeInterval:    {Name: "INTERVAL"},
	mapping.TypeBit:         {Name: "BIT"},
	mapping.TypeVariant:     {Name: "VARIANT"},
}

// field is a column, or a part of a struct, union or map entry.
type field struct {
	name string
	typ  *dataType
}

// dataType is a copy of one of the engine's logical types.
type dataType struct {
	id mapping.Type
	// storage is the integer type that holds a decimal or an enum, else id.
	storage      mapping.Type
	json         bool
	width, scale int
	labels       []string
	// element belongs to a list or array. For a map it is a key and a value.
	element *dataType
	length  int
	// fields are the child vectors. A union's first is its tag.
	fields []field
}

// takeType copies a logical type and frees it.
func takeType(logical mapping.LogicalType) *dataType {
	defer mapping.DestroyLogicalType(&logical)
	id := mapping.GetTypeId(logical)
	t := &dataType{id: id, storage: id}
	switch id {
	case mapping.TypeVarchar:
		t.json = mapping.LogicalTypeGetAlias(logical) == "JSON"
	case mapping.TypeDecimal:
		t.storage = mapping.DecimalInternalType(logical)
		t.width, t.scale = int(mapping.DecimalWidth(logical)), int(mapping.DecimalScale(logical))
	case mapping.TypeEnum:
		t.storage = mapping.EnumInternalType(logical)
		for i := range mapping.EnumDictionarySize(logical) {
			t.labels = append(t.labels, mapping.EnumDictionaryValue(logical, mapping.IdxT(i)))
		}
	case mapping.TypeList, mapping.TypeMap:
		t.element = takeType(mapping.ListTypeChildType(logical))
	case mapping.TypeArray:
		t.element, t.length = takeType(mapping.ArrayTypeChildType(logical)), int(mapping.ArrayTypeArraySize(logical))
	case mapping.TypeStruct, mapping.TypeUnion, mapping.TypeVariant:
		for i := range mapping.StructTypeChildCount(logical) {
			name := mapping.StructTypeChildName(logical, i)
			t.fields = append(t.fields, field{name, takeType(mapping.StructTypeChildType(logical, i))})
		}
	}
	return t
}

// isTuple reports a struct whose fields have no names.
func (t *dataType) isTuple() bool {
	return t.id == mapping.TypeStruct && len(t.fields) > 0 && t.fields[0].name == ""
}

// members gives the fields that a query can name.
func (t *dataType) members() []field {
	switch t.id {
	case mapping.TypeStruct:
		return t.fields
	case mapping.TypeUnion:
		return t.fields[1:]
	default:
		return nil
	}
}

// opaque reports that the type is, or holds, one whose values only the engine
// can turn into text.
func (t *dataType) opaque() bool {
	switch t.id {
	case mapping.TypeDecimal, mapping.TypeEnum:
		return false
	case mapping.TypeList, mapping.TypeArray, mapping.TypeMap:
		return t.element.opaque()
	case mapping.TypeStruct, mapping.TypeUnion:
		return anyOpaque(t.fields)
	default:
		_, plain := plainTypes[t.id]
		return !plain
	}
}

func anyOpaque(fields []field) bool {
	return slices.ContainsFunc(fields, func(f field) bool { return f.typ.opaque() })
}

func (t *dataType) describe() schema.Type {
	described := schema.Type{Kind: plainTypes[t.id].Kind, Name: t.name(), Fields: t.fieldNames()}
	if t.json {
		described.Kind = schema.Other
	} else if t.id == mapping.TypeDecimal {
		described.Kind = schema.Decimal
	}
	return described
}

func (t *dataType) fieldNames() []string {
	if t.id == mapping.TypeMap {
		return append(t.element.fields[0].typ.fieldNames(), t.element.fields[1].typ.fieldNames()...)
	}
	if t.element != nil {
		return t.element.fieldNames()
	}
	var names []string
	for _, member := range t.members() {
		if member.name != "" {
			names = append(names, member.name)
		}
		names = append(names, member.typ.fieldNames()...)
	}
	return names
}

var simpleName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// name is what callers see. It leaves out an enum's labels, which are data.
func (t *dataType) name() string {
	switch t.id {
	case mapping.TypeEnum:
		return "ENUM"
	case mapping.TypeGeometry:
		return "GEOMETRY"
	}
	return t.spell("UNKNOWN", (*dataType).name, func(name string) string {
		if simpleName.MatchString(name) {
			return name
		}
		return quote(name)
	})
}

// readable is the type to cast to so that nothing opaque is left.
func (t *dataType) readable() string {
	if t.id == mapping.TypeSQLNull {
		return "VARCHAR"
	}
	return t.spell("VARCHAR", (*dataType).readable, func(name string) string { return quote(name) })
}

// spell writes the type, given how to write an unknown type, an inner type and
// the name of a field.
func (t *dataType) spell(unknown string, inner func(*dataType) string, fieldName func(string) string) string {
	list := func(keyword string, fields []field, named bool) string {
		parts := make([]string, len(fields))
		for i, f := range fields {
			parts[i] = inner(f.typ)
			if named {
				parts[i] = fieldName(f.name) + " " + parts[i]
			}
		}
		if len(parts) == 0 {
			return keyword
		}
		return keyword + "(" + strings.Join(parts, ", ") + ")"
	}
	switch plain, isPlain := plainTypes[t.id]; {
	case t.json:
		return "JSON"
	case isPlain:
		return plain.Name
	case t.id == mapping.TypeDecimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.width, t.scale)
	case t.id == mapping.TypeList:
		return inner(t.element) + "[]"
	case t.id == mapping.TypeArray:
		return fmt.Sprintf("%s[%d]", inner(t.element), t.length)
	case t.id == mapping.TypeMap:
		return list("MAP", t.element.fields, false)
	case t.isTuple():
		return list("TUPLE", t.fields, false)
	case t.id == mapping.TypeStruct:
		return list("STRUCT", t.fields, true)
	case t.id == mapping.TypeUnion:
		return list("UNION", t.members(), true)
	default:
		return unknown
	}
}
