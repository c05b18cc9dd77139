package embedded

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"warehouse-mcp/pkg/internal/engine/result"
)

const secondsPerDay = 24 * 60 * 60

// int128 is the layout of HUGEINT, UHUGEINT and UUID.
type int128 struct{ low, high uint64 }

func (n int128) append(digits []byte, signed bool) []byte {
	value := new(big.Int).SetUint64(n.high)
	if signed {
		value.SetInt64(int64(n.high))
	}
	return value.Lsh(value, 64).Add(value, new(big.Int).SetUint64(n.low)).Append(digits, 10)
}

// writeFixed writes a value of a type whose values all have one size.
func (v *vector) writeFixed(b *result.Builder, i int) {
	switch v.typ.id {
	case mapping.TypeBoolean:
		b.Bool(at[uint8](v, i) != 0)
	case mapping.TypeTinyInt, mapping.TypeSmallInt, mapping.TypeInteger, mapping.TypeBigInt:
		b.Int(v.signed(i))
	case mapping.TypeUTinyInt, mapping.TypeUSmallInt, mapping.TypeUInteger:
		b.Int(int64(v.unsigned(i)))
	case mapping.TypeUBigInt:
		b.Number(strconv.AppendUint(nil, at[uint64](v, i), 10))
	case mapping.TypeHugeInt, mapping.TypeUHugeInt:
		b.Number(at[int128](v, i).append(nil, v.typ.id == mapping.TypeHugeInt))
	case mapping.TypeDecimal:
		b.Number(v.decimal(i))
	case mapping.TypeFloat:
		b.Float(float64(at[float32](v, i)), 32)
	case mapping.TypeDouble:
		b.Float(at[float64](v, i), 64)
	case mapping.TypeUUID:
		n := at[int128](v, i)
		n.high ^= 1 << 63 // flipped so that UUIDs sort as signed integers
		b.String(fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", n.high>>32, uint16(n.high>>16), uint16(n.high), n.low>>48, n.low<<16>>16))
	default:
		v.writeTemporal(b, i)
	}
}

func (v *vector) signed(i int) int64 {
	switch v.typ.storage {
	case mapping.TypeTinyInt:
		return int64(at[int8](v, i))
	case mapping.TypeSmallInt:
		return int64(at[int16](v, i))
	case mapping.TypeInteger:
		return int64(at[int32](v, i))
	default:
		return at[int64](v, i)
	}
}

func (v *vector) decimal(i int) []byte {
	var unscaled []byte
	if v.typ.storage == mapping.TypeHugeInt {
		unscaled = at[int128](v, i).append(nil, true)
	} else {
		unscaled = strconv.AppendInt(nil, v.signed(i), 10)
	}
	if v.typ.scale == 0 {
		return unscaled
	}
	digits, negative := bytes.CutPrefix(unscaled, []byte("-"))
	text := make([]byte, 0, len(unscaled)+v.typ.scale+2)
	if negative {
		text = append(text, '-')
	}
	for range v.typ.scale + 1 - len(digits) {
		text = append(text, '0')
	}
	text = append(text, digits...)
	return slices.Insert(text, len(text)-v.typ.scale, '.')
}

func (v *vector) writeTemporal(b *result.Builder, i int) {
	switch v.typ.id {
	case mapping.TypeDate:
		if days := int64(at[int32](v, i)); !writeInfinite(b, days, math.MaxInt32) {
			b.Date(time.Unix(days*secondsPerDay, 0))
		}
	case mapping.TypeTime:
		b.String(clock(time.Duration(at[int64](v, i)) * time.Microsecond))
	case mapping.TypeTimeNS:
		b.String(clock(time.Duration(at[int64](v, i))))
	case mapping.TypeTimeTZ:
		b.String(clock(timeInUTC(at[uint64](v, i))) + "Z")
	case mapping.TypeInterval:
		interval := at[struct {
			months, days int32
			micros       int64
		}](v, i)
		b.Interval(interval.months, interval.days, interval.micros)
	default:
		writeTimestamp(b, v.typ.id, at[int64](v, i))
	}
}

func writeTimestamp(b *result.Builder, id mapping.Type, ticks int64) {
	if writeInfinite(b, ticks, math.MaxInt64) {
		return
	}
	switch id {
	case mapping.TypeTimestampS:
		b.Timestamp(time.Unix(ticks, 0))
	case mapping.TypeTimestampMS:
		b.Timestamp(time.UnixMilli(ticks))
	case mapping.TypeTimestampNS:
		b.Timestamp(time.Unix(0, ticks))
	case mapping.TypeTimestampTZ:
		b.Instant(time.UnixMicro(ticks))
	case typeTimestampTZNS:
		b.Instant(time.Unix(0, ticks))
	default:
		b.Timestamp(time.UnixMicro(ticks))
	}
}

// writeInfinite writes value if it is infinite, and reports whether it was.
func writeInfinite(b *result.Builder, value, infinity int64) bool {
	switch value {
	case infinity:
		b.String("infinity")
	case -infinity:
		b.String("-infinity")
	default:
		return false
	}
	return true
}

// clock writes a time of day, which may be 24:00:00.
func clock(d time.Duration) string {
	fraction := strings.TrimRight(fmt.Sprintf(".%09d", d%time.Second), ".0")
	return fmt.Sprintf("%02d:%02d:%02d%s", d/time.Hour, d/time.Minute%60, d/time.Second%60, fraction)
}

func timeInUTC(bits uint64) time.Duration {
	const day = secondsPerDay * time.Second
	zoned := mapping.FromTimeTZ(mapping.NewTimeTZ(bits))
	local, offset := mapping.TimeTZStructMembers(&zoned)
	micros := mapping.ToTime(local)
	return (time.Duration(mapping.TimeMembers(&micros))*time.Microsecond - time.Duration(offset)*time.Second + day) % day
}

// writeBytes writes a value of a type that is stored as a string of bytes.
func writeBytes(b *result.Builder, typ *dataType, data []byte) {
	switch {
	case typ.json:
		b.JSON(data)
	case typ.id == mapping.TypeVarchar:
		b.Text(data)
	case typ.id == mapping.TypeBit:
		b.Text(bitText(data))
	case typ.id == mapping.TypeBigNum:
		b.Number(bigNumText(data))
	default:
		b.Bytes(data)
	}
}

// bitText reads a count of leading bits to skip, then the bits.
func bitText(data []byte) []byte {
	text := make([]byte, 0, 8*len(data))
	for bit := 8 + int(data[0]); bit < 8*len(data); bit++ {
		text = append(text, '0'+data[bit/8]>>(7-bit%8)&1)
	}
	return text
}

// bigNumText reads a three-byte header and a big-endian magnitude. The first
// bit is set, unless the number is negative and every bit is inverted.
func bigNumText(data []byte) []byte {
	magnitude := bytes.Clone(data[3:])
	if data[0]&0x80 != 0 {
		return new(big.Int).SetBytes(magnitude).Append(nil, 10)
	}
	for i := range magnitude {
		magnitude[i] = ^magnitude[i]
	}
	value := new(big.Int).SetBytes(magnitude)
	return value.Neg(value).Append(nil, 10)
}
