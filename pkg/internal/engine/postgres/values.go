package postgres

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"warehouse-mcp/pkg/internal/engine/result"
)

// output is a table under way.
type output struct {
	*result.Builder
	scratch []byte
}

// writer adds one value, given as the server's text under settings. Text that
// it cannot read, such as "infinity", it adds as a string.
type writer func(out *output, t *pgType, text []byte)

// value adds a value that is nil for NULL.
func (out *output) value(t *pgType, text []byte) {
	if text == nil {
		out.Null()
	} else {
		t.write(out, t, text)
	}
}

// readTable reads rows until they end or the table is full. types holds the
// type of every column.
func readTable(rows *pgconn.ResultReader, types typeMap, caps result.Caps) *result.Table {
	fields := rows.FieldDescriptions()
	names, typeNames, columns := make([]string, len(fields)), make([]string, len(fields)), make([]*pgType, len(fields))
	for i, f := range fields {
		columns[i] = types[f.DataTypeOID]
		names[i], typeNames[i] = f.Name, columns[i].name
	}
	out := &output{Builder: result.NewBuilder(caps, names, typeNames)}
	for rows.NextRow() && out.BeginRow() {
		for i, text := range rows.Values() {
			out.value(columns[i], text)
		}
		out.EndRow()
	}
	return out.Table()
}

func writeText(out *output, _ *pgType, text []byte)   { out.Text(text) }
func writeNumber(out *output, _ *pgType, text []byte) { out.Number(text) }
func writeJSON(out *output, _ *pgType, text []byte)   { out.JSON(text) }
func writeBool(out *output, _ *pgType, text []byte)   { out.Bool(string(text) == "t") }

func floatWriter(bits int) writer {
	return func(out *output, _ *pgType, text []byte) {
		if v, err := strconv.ParseFloat(string(text), bits); err == nil {
			out.Float(v, bits)
		} else {
			out.Text(text)
		}
	}
}

func writeBytes(out *output, _ *pgType, text []byte) {
	var err error
	if out.scratch, err = hex.AppendDecode(out.scratch[:0], bytes.TrimPrefix(text, []byte(`\x`))); err == nil {
		out.Bytes(out.scratch)
	} else {
		out.Text(text)
	}
}

// writeMoment respells a date or timestamp, such as "0044-03-15 12:00:00+00 BC",
// with its year as result.Builder.Date has it.
func writeMoment(out *output, _ *pgType, text []byte) {
	yearEnd := bytes.IndexByte(text, '-')
	if yearEnd < 4 {
		out.Text(text)
		return
	}
	iso := out.scratch[:0]
	text, bc := bytes.CutSuffix(text, []byte(" BC"))
	if bc {
		year, _ := strconv.Atoi(string(text[:yearEnd]))
		iso, text = time.Date(1-year, 1, 1, 0, 0, 0, 0, time.UTC).AppendFormat(iso, "2006"), text[yearEnd:]
	} else if yearEnd > 4 {
		iso = append(iso, '+')
	}
	text, zoned := bytes.CutSuffix(text, []byte("+00"))
	iso = append(iso, text...)
	if zoned {
		iso = append(iso, 'Z')
	}
	if space := bytes.IndexByte(iso, ' '); space >= 0 {
		iso[space] = 'T'
	}
	out.scratch = iso
	out.Text(iso)
}

// writeZonedTime moves a time such as "01:02:03.5+05:30" to UTC.
func writeZonedTime(out *output, _ *pgType, text []byte) {
	sign := max(bytes.IndexAny(text, "+-"), 0)
	clock, clockOK := parseClock(string(text[:sign]))
	offset, offsetOK := parseClock(string(text[sign:]))
	if !clockOK || !offsetOK {
		out.Text(text)
		return
	}
	out.String(time.UnixMicro(clock - offset).UTC().Format("15:04:05.999999Z"))
}

// parseClock reads [±]hours[:minutes[:seconds[.fraction]]] as microseconds.
func parseClock(text string) (micros int64, ok bool) {
	whole, fraction, _ := strings.Cut(strings.TrimLeft(text, "+-"), ".")
	unit := time.Hour.Microseconds()
	for part := range strings.SplitSeq(whole, ":") {
		amount, err := strconv.ParseInt(part, 10, 64)
		if err != nil {
			return 0, false
		}
		micros, unit = micros+amount*unit, unit/60
	}
	rest, err := strconv.ParseInt((fraction + "000000")[:6], 10, 64)
	micros += rest
	if text[0] == '-' {
		micros = -micros
	}
	return micros, err == nil
}

// writeInterval reads an interval such as "1 year 2 mons -3 days +04:05:06.5".
func writeInterval(out *output, _ *pgType, text []byte) {
	var months, days, micros int64
	words, ok := strings.Fields(string(text)), true
	for ; ok && len(words) > 1; words = words[2:] {
		amount, err := strconv.ParseInt(words[0], 10, 32)
		ok = err == nil
		switch strings.TrimSuffix(words[1], "s") {
		case "year":
			months += 12 * amount
		case "mon":
			months += amount
		case "day":
			days = amount
		default:
			ok = false
		}
	}
	if ok && len(words) == 1 {
		micros, ok = parseClock(words[0])
	}
	if ok {
		out.Interval(int32(months), int32(days), micros)
	} else {
		out.Text(text)
	}
}
