package tools

import (
	"bytes"
	"encoding/json"
	"iter"
	"unicode/utf8"
)

// members yields the name and value of each member of an object, in order, repeated ones too. The object must be valid
// JSON, without space before it. encoding/json would check and copy the text again at each level.
func members(object []byte) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		var name []byte
		for i, start, depth := 1, 1, 0; depth >= 0; i++ {
			switch c := object[i]; {
			case c == '"':
				for i++; object[i] != '"'; i++ {
					if object[i] == '\\' {
						i++
					}
				}
			case c == '{' || c == '[':
				depth++
			case c == '}' || c == ']':
				depth--
			case c == ':' && depth == 0:
				name, start = bytes.TrimSpace(object[start:i]), i+1
			}
			if name != nil && (depth < 0 || depth == 0 && object[i] == ',') {
				if !yield(unquote(name), bytes.TrimSpace(object[start:i])) {
					return
				}
				name, start = nil, i+1
			}
		}
	}
}

// member gives the first member of that name, if a valid JSON value is an object that has one.
func member(raw json.RawMessage, name string) json.RawMessage {
	if isObject(raw) {
		for found, value := range members(raw) {
			if found == name {
				return value
			}
		}
	}
	return nil
}

func isObject(raw json.RawMessage) bool { return len(raw) > 0 && raw[0] == '{' }

func isString(raw json.RawMessage) bool { return len(raw) > 0 && raw[0] == '"' }

// unquote reads a value for which isString holds.
func unquote(raw json.RawMessage) string {
	end := 1
	for end < len(raw) && raw[end] >= ' ' && raw[end] != '"' && raw[end] != '\\' {
		end++
	}
	if end == len(raw)-1 && raw[end] == '"' && utf8.Valid(raw) {
		return string(raw[1:end])
	}
	var value string
	_ = json.Unmarshal(raw, &value) // a broken string reads as empty, which is no JSON either
	return value
}
