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
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	b.jsonValue(decoder)
}

// jsonValue copies the next value. The document is valid, so no token fails.
func (b *Builder) jsonValue(decoder *json.Decoder) {
	token, _ := decoder.Token()
	switch value := token.(type) {
	case json.Delim:
		b.jsonContainer(decoder, value == '{')
	case json.Number:
		b.jsonNumber(value.String())
	case string:
		b.String(value)
	case bool:
		b.Bool(value)
	default:
		b.Null()
	}
}

func (b *Builder) jsonContainer(decoder *json.Decoder, object bool) {
	if object {
		b.BeginObject()
		defer b.EndObject()
	} else {
		b.BeginArray()
		defer b.EndArray()
	}
	for !b.CellFull() && decoder.More() {
		if object {
			token, _ := decoder.Token()
			name, _ := token.(string)
			b.Key(name)
		}
		b.jsonValue(decoder)
	}
	_, _ = decoder.Token() // the closing bracket
}

func (b *Builder) jsonNumber(text string) {
	mantissa, _, hasExponent := bytes.Cut(bytes.ToLower([]byte(text)), []byte("e"))
	if !hasExponent {
		b.Number(mantissa)
		return
	}
	value, err := strconv.ParseFloat(text, 64)
	underflow := value == 0 && bytes.ContainsAny(mantissa, "123456789")
	if err != nil || underflow || !fitsDouble(mantissa) {
		b.String(text)
		return
	}
	b.Float(value, 64)
}
