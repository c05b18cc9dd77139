package mysql

import (
	"database/sql/driver"
	"reflect"
	"sync"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// field is the protocol's description of a result's column.
type field struct {
	name string
	code fieldCode
	// length is the display width, which tells BOOLEAN from TINYINT and gives the number of a BIT's bits.
	length, decimals int
	unsigned, binary bool
	isEnum, isSet    bool
}

// The driver has all of a field, but exports no width, and nothing of a statement that has not run. So its own
// records are read. With another layout, each query fails with unknownDriver.
var unknownDriver = engine.Failure{Code: fault.Internal, Summary: "the gateway was built with a MySQL driver that it cannot use"}

func fieldsOfRows(rows driver.Rows) ([]field, error) {
	return readFields(member(member(reflect.ValueOf(rows), "rs"), "columns"))
}

// fieldsOfStatement gives none unless the server is one that describesOnPrepare.
func fieldsOfStatement(statement driver.Stmt) ([]field, error) {
	return readFields(member(reflect.ValueOf(statement), "columns"))
}

type memberKey struct {
	of   reflect.Type
	name string
}

// memberIndexes spares each query the search for members by name.
var memberIndexes sync.Map

// indexOf gives nil if there is no such member.
func indexOf(record reflect.Type, name string) []int {
	key := memberKey{record, name}
	if index, found := memberIndexes.Load(key); found {
		return index.([]int)
	}
	var found reflect.StructField
	if record.Kind() == reflect.Struct {
		found, _ = record.FieldByName(name)
	}
	memberIndexes.Store(key, found.Index)
	return found.Index
}

func member(record reflect.Value, name string) reflect.Value {
	if record = reflect.Indirect(record); record.IsValid() {
		if index := indexOf(record.Type(), name); index != nil {
			return record.FieldByIndex(index)
		}
	}
	return reflect.Value{}
}

func readFields(records reflect.Value) ([]field, error) {
	const (
		unsignedFlag, enumFlag, setFlag = 1 << 5, 1 << 8, 1 << 11
		binaryCharset                   = 63
	)
	if records.Kind() != reflect.Slice {
		return nil, new(unknownDriver)
	}
	var indexes [6][]int
	for i, name := range [...]string{"name", "fieldType", "length", "decimals", "flags", "charSet"} {
		if indexes[i] = indexOf(records.Type().Elem(), name); indexes[i] == nil {
			return nil, new(unknownDriver)
		}
	}
	fields := make([]field, records.Len())
	for i := range fields {
		at := func(n int) reflect.Value { return records.Index(i).FieldByIndex(indexes[n]) }
		name, code, length, decimals, flags, charset := at(0), at(1), at(2), at(3), at(4).Uint(), at(5)
		fields[i] = field{
			name: name.String(), code: fieldCode(code.Uint()), length: int(length.Uint()), decimals: int(decimals.Uint()),
			unsigned: flags&unsignedFlag != 0, isEnum: flags&enumFlag != 0, isSet: flags&setFlag != 0, binary: charset.Uint() == binaryCharset,
		}
		fixDecimals(decimals, fields[i])
	}
	return fields, nil
}

// fixDecimals corrects the driver's record of a time that has no fixed number of decimals, such as FROM_UNIXTIME
// of a DOUBLE. MariaDB gives it 39, for which the driver refuses to read the rows.
func fixDecimals(decimals reflect.Value, f field) {
	const most = 6
	if f.decimals <= most || decimals.Kind() != reflect.Uint8 {
		return
	}
	if kind := f.resultType().Kind; kind == schema.Time || kind.IsCalendar() {
		*(*uint8)(decimals.Addr().UnsafePointer()) = most
	}
}
