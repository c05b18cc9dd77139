package main

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/goccy/googlesqlite"
)

// maxRows bounds the memory of a result, which is kept whole.
const maxRows = 1_000_000

type resultSet struct {
	Schema tableSchema `json:"schema"`
	Rows   []object    `json:"rows"`
}

type tableSchema struct {
	Fields []field `json:"fields"`
}

type field struct {
	Name         string  `json:"name,omitempty"`
	Type         string  `json:"type"`
	Mode         string  `json:"mode,omitempty"`
	Description  string  `json:"description,omitempty"`
	Fields       []field `json:"fields,omitempty"`
	RangeElement *field  `json:"rangeElementType,omitempty"`
}

// apiTypes holds the types that the API and the analyzer call by different names.
var apiTypes = map[string]string{"INT64": "INTEGER", "INT32": "INTEGER", "DOUBLE": "FLOAT", "BOOL": "BOOLEAN", "STRUCT": "RECORD"}

func sqlType(apiType string) string {
	return cmp.Or(map[string]string{"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL"}[apiType], apiType)
}

func fieldOf(name string, t *googlesqlite.Type) field {
	kind, _, _ := strings.Cut(t.Name, "<")
	f := field{Name: name, Type: cmp.Or(apiTypes[kind], kind), Mode: "NULLABLE"}
	switch kind {
	case "ARRAY":
		f = fieldOf(name, t.ElementType)
		f.Mode = "REPEATED"
	case "RANGE":
		f.RangeElement = &field{Type: t.ElementType.Name}
	case "STRUCT":
		for i, member := range t.FieldTypes {
			f.Fields = append(f.Fields, fieldOf(cmp.Or(member.Name, fmt.Sprint("_field_", i+1)), member.Type))
		}
	}
	return f
}

// resultSchema names columns as BigQuery does: f0_ for the first without a
// name, and n_1 for a second n.
func resultSchema(rows *sql.Rows) (schema tableSchema, err error) {
	columns, err := rows.ColumnTypes()
	if err != nil {
		return schema, err
	}
	unnamed, seen := 0, map[string]int{}
	for _, column := range columns {
		t, err := googlesqlite.UnmarshalDatabaseTypeName(column.DatabaseTypeName())
		if err != nil {
			return schema, err
		}
		name := column.Name()
		if strings.HasPrefix(name, "$") {
			name, unnamed = fmt.Sprintf("f%d_", unnamed), unnamed+1
		}
		earlier := seen[strings.ToLower(name)]
		if seen[strings.ToLower(name)]++; earlier > 0 {
			name = fmt.Sprint(name, "_", earlier)
		}
		schema.Fields = append(schema.Fields, fieldOf(name, t))
	}
	return schema, nil
}

func readRows(rows *sql.Rows, fields []field) (all []object, err error) {
	values, targets := make([]any, len(fields)), make([]any, len(fields))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row, err := record(fields, values)
		if err != nil {
			return nil, err
		}
		all = append(all, row)
		if len(all) > maxRows {
			return nil, errors.New("the result has too many rows for the stand-in")
		}
	}
	return all, rows.Err()
}

func record(fields []field, values []any) (_ object, err error) {
	cells := make([]object, len(fields))
	for i, f := range fields {
		if cells[i], err = cell(f, values[i]); err != nil {
			return nil, err
		}
	}
	return object{"f": cells}, nil
}

func cell(f field, value any) (_ object, err error) {
	members, _ := value.([]any)
	switch {
	case f.Mode == "REPEATED":
		f.Mode = ""
		elements := make([]object, len(members))
		for i, member := range members {
			if member == nil {
				return nil, errors.New("Array cannot have a null element; error in writing field " + f.Name)
			}
			if elements[i], err = cell(f, member); err != nil {
				return nil, err
			}
		}
		value = elements
	case value == nil:
	case f.Type == "RECORD":
		value, err = record(f.Fields, members)
	default:
		value, err = scalar(f, value)
	}
	return object{"v": value}, err
}

func scalar(f field, value any) (string, error) {
	text := fmt.Sprint(value)
	if number, ok := value.(float64); ok && math.IsInf(number, 0) {
		return strings.TrimPrefix(text, "+") + "inity", nil
	}
	switch {
	case f.Type == "TIMESTAMP" && text != "UNBOUNDED":
		moment, err := googlesqlite.TimeFromTimestampValue(text)
		return strconv.FormatInt(moment.UnixMicro(), 10), err
	case f.Type == "DATETIME":
		return strings.Replace(text, " ", "T", 1), nil
	case f.Type == "RANGE":
		start, end, _ := strings.Cut(strings.Trim(text, "[)"), ", ")
		start, startErr := scalar(*f.RangeElement, start)
		end, endErr := scalar(*f.RangeElement, end)
		return "[" + start + ", " + end + ")", errors.Join(startErr, endErr)
	}
	return text, nil
}
