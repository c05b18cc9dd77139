package result

import (
	"bytes"
	"encoding/json"
	"strconv"
)

// JSON writes a JSON document as a nested value, by the rules for any other
// value: long numbers become strings, and strings are redacted. Text that is
// not JSON is written as a string.
func (b *Builder) JSON(document []byte) {
	if !json.Valid(document) {
		b.Text(document)
		return
	}
	b.jsonValue(document)
}

// jsonValue writes the next value of a valid document, and returns what follows.
// A json.Decoder would copy a huge string several times over.
func (b *Builder) jsonValue(text []byte) (rest []byte) {
	switch text = skipPunctuation(text); text[0] {
	case '{', '[':
		return b.jsonContainer(text[1:], text[0] == '{')
	case '"':
		return readString(text, b.Text)
	}
	end := bytes.IndexAny(text, punctuation+"]}")
	if end < 0 {
		end = len(text)
	}
	switch text[0] {
	case 'n':
		b.Null()
	case 't', 'f':
		b.Bool(text[0] == 't')
	default:
		b.jsonNumber(text[:end])
	}
	return text[end:]
}

// jsonContainer returns nothing once the cell is full.
func (b *Builder) jsonContainer(text []byte, object bool) (rest []byte) {
	if object {
		b.BeginObject()
		defer b.EndObject()
	} else {
		b.BeginArray()
		defer b.EndArray()
	}
	for !b.CellFull() {
		text = skipPunctuation(text)
		if text[0] == '}' || text[0] == ']' {
			return text[1:]
		}
		if object {
			text = readString(text, b.key)
		}
		text = b.jsonValue(text)
	}
	return nil
}

const punctuation = " \t\r\n,:"

func skipPunctuation(text []byte) []byte { return bytes.TrimLeft(text, punctuation) }

// textReader is handed a string's value, which is a copy only if it had escapes.
type textReader func([]byte)

func (read textReader) UnmarshalText(text []byte) error {
	read(text)
	return nil
}

// readString reads the string that starts text, and returns what follows.
func readString(text []byte, read textReader) (rest []byte) {
	end := 1
	for ; text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	_ = json.Unmarshal(text[:end+1], &read) // the document is valid
	return text[end+1:]
}

func (b *Builder) jsonNumber(text []byte) {
	exponent := bytes.IndexAny(text, "eE")
	if exponent < 0 {
		b.Number(text)
		return
	}
	mantissa := text[:exponent]
	value, err := strconv.ParseFloat(string(text), 64)
	underflow := value == 0 && bytes.ContainsAny(mantissa, "123456789")
	if err != nil || underflow || !fitsDouble(mantissa) {
		b.Text(text)
		return
	}
	b.Float(value, 64)
}
