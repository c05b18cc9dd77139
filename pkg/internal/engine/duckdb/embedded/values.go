package embedded

import (
	"encoding/json"
	"math"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"warehouse-mcp/pkg/internal/engine/result"
)

// write adds the vector's ith value to b.
func (v *vector) write(b *result.Builder, i int) {
	if v.typ.id == mapping.TypeSQLNull || v.isNull(i) {
		b.Null()
		return
	}
	switch v.typ.id {
	case mapping.TypeVarchar, mapping.TypeBlob, mapping.TypeBit, mapping.TypeBigNum:
		writeBytes(b, v.typ, v.bytes(i))
	case mapping.TypeEnum:
		b.String(v.typ.labels[v.unsigned(i)])
	case mapping.TypeList, mapping.TypeArray:
		v.writeList(b, i)
	case mapping.TypeMap:
		v.writeMap(b, i)
	case mapping.TypeStruct:
		v.writeStruct(b, i)
	case mapping.TypeUnion:
		v.children[1+v.children[0].unsigned(i)].write(b, i)
	case mapping.TypeVariant:
		newVariant(v, i).write(b, 0)
	default:
		v.writeFixed(b, i)
	}
}

func (v *vector) writeList(b *result.Builder, i int) {
	b.BeginArray()
	for element, end := v.span(i); element < end && !b.CellFull(); element++ {
		v.children[0].write(b, element)
	}
	b.EndArray()
}

func (v *vector) writeMap(b *result.Builder, i int) {
	keys, values := &v.children[0].children[0], &v.children[0].children[1]
	b.BeginObject()
	for entry, end := v.span(i); entry < end && !b.CellFull(); entry++ {
		b.Key(keys.keyText(entry))
		values.write(b, entry)
	}
	b.EndObject()
}

// keyText gives a map's key as the string that it would be as a value, or else
// as its JSON. It is not cut, since the real builder must redact it first.
func (v *vector) keyText(i int) string {
	if v.typ.id == mapping.TypeVarchar {
		return string(v.bytes(i))
	}
	scratch := result.NewBuilder(result.Caps{MaxRows: 1, MaxChars: math.MaxInt32, MaxCellChars: math.MaxInt32}, nil, nil)
	scratch.BeginRow()
	v.write(scratch, i)
	scratch.EndRow()
	table := scratch.Table().Rows
	cell := table[len("[[") : len(table)-len("]]")]
	var text string
	if json.Unmarshal(cell, &text) != nil {
		return string(cell)
	}
	return text
}

func (v *vector) writeStruct(b *result.Builder, i int) {
	if v.typ.isTuple() {
		b.BeginArray()
		for child := range v.children {
			v.children[child].write(b, i)
		}
		b.EndArray()
		return
	}
	b.BeginObject()
	for child, f := range v.typ.fields {
		b.Key(f.name)
		v.children[child].write(b, i)
	}
	b.EndObject()
}
