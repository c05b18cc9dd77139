package mysql

import (
	"bytes"
	"database/sql/driver"
	"math/bits"
	"strconv"

	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// rowWriter turns the driver's rows into a result.
type rowWriter struct {
	builder *result.Builder
	fields  []field
	kinds   []schema.Kind
	// scratch holds a value that is being respelled.
	scratch []byte
	// doubtsBits is set once a BIT value could have been read in two ways, and garbledBits once one could be read in neither.
	doubtsBits, garbledBits bool
}

// newRowWriter prefers the names and types that were declared when the statement was prepared, if there are any. MariaDB's
// later ones follow the plan, and so the hidden rows: a column may even get another's name.
func newRowWriter(fields, declared []field, caps result.Caps) *rowWriter {
	w := &rowWriter{fields: fields, kinds: make([]schema.Kind, len(fields))}
	names, types := make([]string, len(fields)), make([]string, len(fields))
	for i, f := range fields {
		t := f.resultType()
		names[i], types[i], w.kinds[i] = f.name, f.settledName(), t.Kind
		if len(declared) != len(fields) {
			continue
		}
		names[i] = declared[i].name
		// A placeholder has no type until it is bound.
		if declared[i].resultType().Kind == t.Kind {
			types[i] = declared[i].settledName()
		}
	}
	w.builder = result.NewBuilder(caps, names, types)
	return w
}

// write returns false when no more rows are wanted.
func (w *rowWriter) write(row []driver.Value) bool {
	if !w.builder.BeginRow() {
		return false
	}
	for i, value := range row {
		switch v := value.(type) {
		case nil:
			w.builder.Null()
		case int64:
			w.builder.Int(v)
		case float32:
			w.builder.Float(float64(v), 32)
		case float64:
			w.builder.Float(v, 64)
		default:
			w.writeBytes(i, v.([]byte))
		}
	}
	w.builder.EndRow()
	return !w.garbledBits
}

func (w *rowWriter) writeBytes(column int, value []byte) {
	switch f, kind := &w.fields[column], w.kinds[column]; {
	case kind == schema.Text, kind == schema.Date:
		w.builder.Text(value)
	case f.code == codeBit:
		w.writeBits(value, f.length)
	case f.code == codeJSON:
		w.builder.JSON(value)
	case kind.IsNumber():
		w.builder.Number(withoutZeroFill(value))
	case kind == schema.Time:
		w.builder.Text(withoutTrailingZeros(value))
	case kind.IsCalendar():
		// It is not parsed, since the servers also hold dates such as 0000-00-00 and 2024-02-00.
		w.scratch = append(w.scratch[:0], withoutTrailingZeros(value)...)
		w.scratch[len("2006-01-02")] = 'T'
		if kind == schema.Instant {
			w.scratch = append(w.scratch, 'Z')
		}
		w.builder.Text(w.scratch)
	default:
		w.builder.Bytes(value)
	}
}

func withoutZeroFill(number []byte) []byte {
	for len(number) > 1 && number[0] == '0' && number[1] != '.' {
		number = number[1:]
	}
	return number
}

func withoutTrailingZeros(clock []byte) []byte {
	if bytes.IndexByte(clock, '.') < 0 {
		return clock
	}
	return bytes.TrimSuffix(bytes.TrimRight(clock, "0"), []byte("."))
}

const doubtfulBitsNotice = "The server sends a BIT value either as bits or as digits, and one here could be either; " +
	"it was read as bits, which is right for a plain column. For any other expression, add 0 to it."

// writeBits writes a BIT as a number. The servers send a column as its bits, but some expressions as decimal digits under the same type.
func (w *rowWriter) writeBits(value []byte, width int) {
	var asBits uint64
	for _, b := range value {
		asBits = asBits<<8 | uint64(b)
	}
	asDigits, err := strconv.ParseUint(string(value), 10, 64)
	mayBeDigits := err == nil && bits.Len64(asDigits) <= width && (value[0] != '0' || len(value) == 1)
	mayBeBits := len(value) == (width+7)/8 && bits.Len64(asBits) <= width
	if mayBeDigits && !mayBeBits {
		w.builder.Number(value)
		return
	}
	w.doubtsBits, w.garbledBits = w.doubtsBits || mayBeDigits, w.garbledBits || !mayBeBits
	w.scratch = strconv.AppendUint(w.scratch[:0], asBits, 10)
	w.builder.Number(w.scratch)
}

func (w *rowWriter) table() (*result.Table, error) {
	if w.garbledBits {
		return nil, new(failed("the server has garbled the value of an expression on BIT columns; add 0 to each, as in IF(a, b + 0, c + 0)"))
	}
	table := w.builder.Table()
	if w.doubtsBits {
		table.Notices = append(table.Notices, doubtfulBitsNotice)
	}
	return table, nil
}
