package embedded

import (
	"encoding/binary"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"warehouse-mcp/pkg/internal/engine/result"
)

// The tags of a variant's values that are not plain scalars, as DuckDB stores them.
const (
	variantNull    = 0
	variantTrue    = 1
	variantFalse   = 2
	variantDecimal = 15
	variantObject  = 29
	variantArray   = 30
)

// variantScalars gives the type for each other tag.
var variantScalars = map[int]mapping.Type{
	3: mapping.TypeTinyInt, 4: mapping.TypeSmallInt, 5: mapping.TypeInteger, 6: mapping.TypeBigInt, 7: mapping.TypeHugeInt,
	8: mapping.TypeUTinyInt, 9: mapping.TypeUSmallInt, 10: mapping.TypeUInteger, 11: mapping.TypeUBigInt, 12: mapping.TypeUHugeInt,
	13: mapping.TypeFloat, 14: mapping.TypeDouble, 16: mapping.TypeVarchar, 17: mapping.TypeBlob, 18: mapping.TypeUUID,
	19: mapping.TypeDate, 20: mapping.TypeTime, 21: mapping.TypeTimeNS,
	22: mapping.TypeTimestampS, 23: mapping.TypeTimestampMS, 24: mapping.TypeTimestamp, 25: mapping.TypeTimestampNS,
	26: mapping.TypeTimeTZ, 27: mapping.TypeTimestampTZ, 28: mapping.TypeInterval,
	31: mapping.TypeBigNum, 32: mapping.TypeBit, 33: mapping.TypeGeometry, 34: typeTimestampTZNS,
}

// variant is one VARIANT cell. The engine lays it out as a struct of
//
//	keys      a list of the names in its objects
//	children  a list of (index in keys, index in values)
//	values    a list of (tag, offset in data), the root first
//	data      a blob
//
// It is decoded here because the engine's cast to JSON would turn times, bytes
// and intervals into other text than they get everywhere else.
type variant struct {
	keys, children, values          *vector
	firstKey, firstChild, firstItem int
	data                            []byte
}

func newVariant(v *vector, i int) *variant {
	cell := &variant{
		keys:     &v.children[0].children[0],
		children: &v.children[1].children[0],
		values:   &v.children[2].children[0],
		data:     v.children[3].bytes(i),
	}
	cell.firstKey, _ = v.children[0].span(i)
	cell.firstChild, _ = v.children[1].span(i)
	cell.firstItem, _ = v.children[2].span(i)
	return cell
}

func (v *variant) write(b *result.Builder, item int) {
	tag := v.values.children[0].unsigned(v.firstItem + item)
	switch tag {
	case variantNull:
		b.Null()
		return
	case variantTrue, variantFalse:
		b.Bool(tag == variantTrue)
		return
	}
	data := v.data[v.values.children[1].unsigned(v.firstItem+item):]
	switch tag {
	case variantObject:
		b.BeginObject()
		v.writeChildren(b, data, true)
		b.EndObject()
	case variantArray:
		b.BeginArray()
		v.writeChildren(b, data, false)
		b.EndArray()
	case variantDecimal:
		width, data := varint(data)
		scale, data := varint(data)
		writeUnaligned(b, &dataType{id: mapping.TypeDecimal, storage: decimalStorage(width), scale: scale}, data)
	default:
		writeVariantScalar(b, variantScalars[tag], data)
	}
}

func (v *variant) writeChildren(b *result.Builder, data []byte, keyed bool) {
	count, data := varint(data)
	first, _ := varint(data)
	for n := 0; n < count && !b.CellFull(); n++ {
		child := v.firstChild + first + n
		if keyed {
			b.Key(string(v.keys.bytes(v.firstKey + v.children.children[0].unsigned(child))))
		}
		v.write(b, v.children.children[1].unsigned(child))
	}
}

func writeVariantScalar(b *result.Builder, id mapping.Type, data []byte) {
	typ := &dataType{id: id, storage: id}
	switch id {
	case mapping.TypeInvalid:
		b.String("(a value of an unknown type)")
	case mapping.TypeVarchar, mapping.TypeBlob, mapping.TypeBigNum, mapping.TypeBit, mapping.TypeGeometry:
		length, data := varint(data)
		writeBytes(b, typ, data[:length])
	default:
		writeUnaligned(b, typ, data)
	}
}

// writeUnaligned writes the value of a fixed size that starts data.
func writeUnaligned(b *result.Builder, typ *dataType, data []byte) {
	var widest int128
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&widest)), unsafe.Sizeof(widest)), data)
	(&vector{typ: typ, data: unsafe.Pointer(&widest)}).writeFixed(b, 0)
}

func decimalStorage(width int) mapping.Type {
	switch {
	case width <= 4:
		return mapping.TypeSmallInt
	case width <= 9:
		return mapping.TypeInteger
	case width <= 18:
		return mapping.TypeBigInt
	default:
		return mapping.TypeHugeInt
	}
}

func varint(data []byte) (value int, rest []byte) {
	n, size := binary.Uvarint(data)
	return int(n), data[size:]
}
