package bigquery

import (
	"encoding/base64"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"cloud.google.com/go/bigquery"

	"warehouse-mcp/pkg/internal/engine/result"
)

// writeField writes a cell as the API sends it: null, a scalar as a string, an
// array as [{"v": …}], or a struct as {"f": [{"v": …}]}. It reports whether the
// cell has its field's shape.
func writeField(out *result.Builder, field *bigquery.FieldSchema, cell any) bool {
	if !field.Repeated || cell == nil {
		return writeElement(out, field, cell)
	}
	elements, ok := cell.([]any)
	out.BeginArray()
	for i := 0; ok && i < len(elements) && !out.CellFull(); i++ {
		ok = writeElement(out, field, member(elements[i], "v"))
	}
	out.EndArray()
	return ok
}

func writeElement(out *result.Builder, field *bigquery.FieldSchema, cell any) bool {
	if cell == nil {
		out.Null()
		return true
	}
	if elementName(field) != "STRUCT" {
		text, ok := cell.(string)
		return ok && writeScalar(out, field, text)
	}
	cells, _ := member(cell, "f").([]any)
	ok := len(cells) == len(field.Schema)
	out.BeginObject()
	for i := 0; ok && i < len(cells) && !out.CellFull(); i++ {
		out.Key(field.Schema[i].Name)
		ok = writeField(out, field.Schema[i], member(cells[i], "v"))
	}
	out.EndObject()
	return ok
}

func member(object any, key string) any {
	members, _ := object.(map[string]any)
	return members[key]
}

func writeScalar(out *result.Builder, field *bigquery.FieldSchema, text string) bool {
	switch elementName(field) {
	case "INT64":
		out.Number([]byte(text))
	case "NUMERIC", "BIGNUMERIC":
		out.Number([]byte(plainDecimal(text)))
	case "FLOAT64":
		number, err := strconv.ParseFloat(text, 64)
		out.Float(number, 64)
		return err == nil
	case "BOOL":
		truth, err := strconv.ParseBool(text)
		out.Bool(truth)
		return err == nil
	case "BYTES":
		data, err := base64.StdEncoding.DecodeString(text)
		out.Bytes(data)
		return err == nil
	case "DATE", "TIME", "DATETIME", "TIMESTAMP":
		out.String(isoTime(field.Type, text))
	case "INTERVAL":
		writeInterval(out, text)
	case "RANGE":
		out.String(rangeText(field, text))
	case "JSON":
		out.JSON([]byte(text))
	default:
		out.String(text)
	}
	return true
}

// plainDecimal spells out a number such as 1E-9.
func plainDecimal(text string) string {
	const largestScale = 38
	if !strings.ContainsAny(text, "eE") {
		return text
	}
	number, ok := new(big.Rat).SetString(text)
	if !ok {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(number.FloatString(largestScale), "0"), ".")
}

// isoTime gives a year four digits and a fraction no zeros at its end. A
// TIMESTAMP comes as microseconds since 1970.
func isoTime(kind bigquery.FieldType, text string) string {
	if micros, err := strconv.ParseInt(text, 10, 64); err == nil && kind == bigquery.TimestampFieldType {
		return time.UnixMicro(micros).UTC().Format(time.RFC3339Nano)
	}
	if yearDigits := strings.IndexByte(text, '-'); 0 < yearDigits && yearDigits < 4 {
		text = "000"[yearDigits-1:] + text
	}
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

// rangeText keeps BigQuery's form, [START, END), with the bounds in ISO 8601.
func rangeText(field *bigquery.FieldSchema, text string) string {
	start, end, ok := strings.Cut(strings.Trim(text, "[)"), ", ")
	if !ok || field.RangeElementType == nil {
		return text
	}
	return "[" + isoTime(field.RangeElementType.Type, start) + ", " + isoTime(field.RangeElementType.Type, end) + ")"
}

// intervalForm is Y-M D H:M:S.F, where each of the three parts has its own sign.
var intervalForm = regexp.MustCompile(`^([-+]?)(\d{1,5})-(\d{1,2}) ([-+]?\d{1,7}) ([-+]?)(\d{1,8}):(\d{1,2}):(\d{1,2})(?:\.(\d{1,6}))?$`)

func writeInterval(out *result.Builder, text string) {
	parts := intervalForm.FindStringSubmatch(text)
	if parts == nil {
		out.String(text)
		return
	}
	number := func(digits string) int64 {
		n, _ := strconv.ParseInt(digits, 10, 64) // the pattern admits only what parses
		return n
	}
	months := number(parts[2])*12 + number(parts[3])
	seconds := number(parts[6])*3600 + number(parts[7])*60 + number(parts[8])
	micros := seconds*1_000_000 + number((parts[9] + "000000")[:6])
	out.Interval(int32(number(parts[1]+"1")*months), int32(number(parts[4])), number(parts[5]+"1")*micros)
}
