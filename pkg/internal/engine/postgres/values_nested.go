package postgres

import (
	"bytes"
	"strconv"
)

// writeArray reads an array such as `[0:1][1:2]={{1,NULL},{"a b",4}}`. JSON has
// no place for the bounds.
func writeArray(out *output, t *pgType, text []byte) {
	start := bytes.IndexByte(text, '{')
	if start < 0 {
		out.Text(text)
		return
	}
	out.BeginArray()
	depth, ends := 1, string([]byte{t.delimiter, '}'})
	for text = text[start+1:]; depth > 0 && len(text) > 0 && !out.CellFull(); {
		switch text[0] {
		case '{':
			out.BeginArray()
			depth, text = depth+1, text[1:]
		case '}':
			out.EndArray()
			depth, text = depth-1, text[1:]
		case t.delimiter:
			text = text[1:]
		default:
			var element []byte
			element, text = cutItem(text, ends, "NULL")
			out.value(t.element, element)
		}
	}
	for ; depth > 0; depth-- {
		out.EndArray()
	}
}

// writeComposite reads a row of a named type, such as `(1,,"a ""b""")`.
func writeComposite(out *output, t *pgType, text []byte) {
	values := splitRecord(text)
	if len(t.fields) == 0 && string(text) == "()" {
		values = nil
	}
	if len(values) != len(t.fields) { // the type was altered since it was cached
		out.Text(text)
		return
	}
	out.BeginObject()
	for i, f := range t.fields {
		out.Key(f.name)
		out.value(f.pgType, values[i])
	}
	out.EndObject()
}

// writeRecord reads a row of no named type. The server tells neither the names
// nor the types of its fields, so they are f1, f2… as in to_json, and text.
func writeRecord(out *output, _ *pgType, text []byte) {
	out.BeginObject()
	for i, value := range splitRecord(text) {
		out.Key("f" + strconv.Itoa(i+1))
		out.nullableText(value)
	}
	out.EndObject()
}

func (out *output) nullableText(text []byte) {
	if text == nil {
		out.Null()
	} else {
		out.Text(text)
	}
}

func splitRecord(text []byte) (values [][]byte) {
	for len(text) > 1 {
		var value []byte
		value, text = cutItem(text[1:], ",)", "")
		values = append(values, value)
	}
	return values
}

// writeHstore reads a map such as `"a"=>"1", "b"=>NULL`.
func writeHstore(out *output, _ *pgType, text []byte) {
	out.BeginObject()
	for len(text) > 0 && text[0] == '"' && !out.CellFull() {
		var key, value []byte
		key, text = cutQuoted(text)
		value, text = cutItem(bytes.TrimPrefix(text, []byte("=>")), ",", "NULL")
		text = bytes.TrimPrefix(text, []byte(", "))
		out.Key(string(key))
		out.nullableText(value)
	}
	out.EndObject()
}

// cutItem splits off a value that is quoted, or runs up to one of ends. It is
// nil if it is null without quotes.
func cutItem(text []byte, ends, null string) (value, rest []byte) {
	if len(text) > 0 && text[0] == '"' {
		return cutQuoted(text)
	}
	end := bytes.IndexAny(text, ends)
	if end < 0 {
		end = len(text)
	}
	if string(text[:end]) == null {
		return nil, text[end:]
	}
	return text[:end], text[end:]
}

// cutQuoted splits off a quoted value, in which a backslash or a second quote
// escapes. It copies only a value that has escapes, and that once.
func cutQuoted(text []byte) (value, rest []byte) {
	text = text[1:]
	end, escapes := 0, 0
	for ; end < len(text); end++ {
		if end+1 < len(text) && (text[end] == '\\' || text[end] == '"' && text[end+1] == '"') {
			end, escapes = end+1, escapes+1
		} else if text[end] == '"' {
			rest = text[end+1:]
			break
		}
	}
	if escapes == 0 {
		return text[:end], rest
	}
	value = make([]byte, 0, end-escapes)
	for i := 0; i < end; i++ {
		if i+1 < end && (text[i] == '\\' || text[i] == '"') {
			i++
		}
		value = append(value, text[i])
	}
	return value, rest
}
