package mysql

import (
	"database/sql/driver"
	"reflect"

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

func member(record reflect.Value, name string) reflect.Value {
	if record = reflect.Indirect(record); record.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	return record.FieldByName(name)
}

func readFields(records reflect.Value) ([]field, error) {
	const (
		unsignedFlag, enumFlag, setFlag = 1 << 5, 1 << 8, 1 << 11
		binaryCharset                   = 63
	)
	if records.Kind() != reflect.Slice {
		return nil, new(unknownDriver)
	}
	fields := make([]field, records.Len())
	for i := range fields {
		record := records.Index(i)
		name, complete := member(record, "name"), true
		number := func(name string) int {
			value := member(record, name)
			if complete = complete && value.CanUint(); !complete {
				return 0
			}
			return int(value.Uint())
		}
		flags := number("flags")
		fields[i] = field{
			name: name.String(), code: fieldCode(number("fieldType")), length: number("length"), decimals: number("decimals"),
			unsigned: flags&unsignedFlag != 0, binary: number("charSet") == binaryCharset,
			isEnum: flags&enumFlag != 0, isSet: flags&setFlag != 0,
		}
		if !complete || name.Kind() != reflect.String {
			return nil, new(unknownDriver)
		}
		fixDecimals(member(record, "decimals"), fields[i])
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
