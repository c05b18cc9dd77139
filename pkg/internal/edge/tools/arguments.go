package tools

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/suggest"
)

// arguments reads a JSON object leniently, since models often quote a list or a
// number, and exactly, since no number passes through a float on its way to SQL.
// A reader that meets a mistake returns a zero value, and err keeps the first.
type arguments struct {
	// path names a nested object in messages. It is empty for a call's own.
	path   string
	values map[string]json.RawMessage
	err    error
	// unwrapped counts the values found inside strings, which the message's own count left out.
	unwrapped int
}

func decodeArguments(raw []byte, parameters []parameter) *arguments {
	if !utf8.Valid(raw) {
		return &arguments{err: fault.New(fault.InvalidArgument, "the arguments are not valid UTF-8")}
	}
	return decodeObject(bytes.TrimSpace(raw), "", parameters)
}

func decodeObject(raw json.RawMessage, path string, parameters []parameter) *arguments {
	a := &arguments{path: path}
	if !isAbsent(raw) && !a.readMembers(a.unwrap(raw)) {
		if path == "" {
			path = "the arguments"
		}
		a.fail(fault.New(fault.InvalidArgument, "%s must be a JSON object with the names %s", path, strings.Join(names(parameters), ", ")))
		return a
	}
	known := names(parameters)
	for _, name := range slices.Sorted(maps.Keys(a.values)) {
		if !slices.Contains(known, name) {
			listed := cmp.Or(strings.Join(known, ", "), "none")
			a.invalid(fmt.Sprintf("%.64q", name), "is not an argument (there are "+listed+")"+suggest.Hint(name, known))
			return a
		}
	}
	for _, p := range parameters {
		if p.required && !p.takesEmpty && isAbsent(a.values[p.name]) {
			a.invalid(p.name, "is required")
		}
	}
	return a
}

// readMembers reports whether raw is an object, or null. Of a repeated name the last counts.
func (a *arguments) readMembers(raw json.RawMessage) bool {
	if !json.Valid(raw) {
		return false
	}
	if raw = bytes.TrimSpace(raw); isObject(raw) {
		a.values = maps.Collect(members(raw))
	}
	return isObject(raw) || string(raw) == "null"
}

func names(parameters []parameter) []string {
	all := make([]string, len(parameters))
	for i, p := range parameters {
		all[i] = p.name
	}
	return all
}

func (a *arguments) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

func (a *arguments) invalid(name, problem string) {
	if a.path != "" {
		name = a.path + "." + name
	}
	a.fail(fault.New(fault.InvalidArgument, "%s %s", name, problem))
}

func (a *arguments) text(name string) string {
	raw := a.values[name]
	if isAbsent(raw) {
		return ""
	}
	value, ok := scalarText(raw)
	if !ok {
		a.invalid(name, "must be a string")
	}
	return value
}

// list takes anything that is not a list as a list of one.
func (a *arguments) list(name string) []json.RawMessage {
	raw := a.values[name]
	if isAbsent(raw) {
		return nil
	}
	var items []json.RawMessage
	if json.Unmarshal(a.unwrap(raw), &items) != nil || items == nil {
		return []json.RawMessage{raw}
	}
	return items
}

func (a *arguments) texts(name string) []string {
	var values []string
	for _, raw := range a.list(name) {
		value, ok := scalarText(raw)
		if !ok {
			a.invalid(name, "can hold only strings, numbers and booleans: no null, object or nested list")
			return nil
		}
		values = append(values, value)
	}
	return values
}

func (a *arguments) boolean(name string) *bool {
	raw := a.values[name]
	if isAbsent(raw) {
		return nil
	}
	word := strings.ToLower(string(a.unwrap(raw)))
	if word != "true" && word != "false" {
		a.invalid(name, "must be true or false")
		return nil
	}
	return new(word == "true")
}

// count returns a positive whole number, or 0 if there is none.
func (a *arguments) count(name string) int { return a.wholeNumber(name, 1) }

// wholeNumber gives 0 for an absent argument.
func (a *arguments) wholeNumber(name string, least int) int {
	raw := a.values[name]
	if isAbsent(raw) {
		return 0
	}
	var number json.Number
	_ = json.Unmarshal(a.unwrap(raw), &number) // left empty, it does not parse below
	value, err := strconv.ParseFloat(string(number), 64)
	if err != nil || value < float64(least) || value != math.Trunc(value) {
		a.invalid(name, "must be a whole number, "+strconv.Itoa(least)+" or more")
		return 0
	}
	return int(min(value, math.MaxInt32))
}

func isAbsent(raw json.RawMessage) bool {
	switch string(raw) {
	case "", "null", `""`:
		return true
	}
	return raw[0] == '[' && string(bytes.TrimSpace(raw[1:])) == "]"
}

// unwrap returns what a string holds, for JSON that was sent inside one.
func (a *arguments) unwrap(raw json.RawMessage) json.RawMessage {
	if !isString(raw) {
		return raw
	}
	inner := []byte(unquote(raw))
	if !a.countUnwrapped(countValues(inner)) {
		return nil
	}
	return inner
}

// countUnwrapped reports whether there is room for that many more values.
func (a *arguments) countUnwrapped(values int) bool {
	if a.unwrapped += values; a.unwrapped > maxValues {
		a.fail(fault.New(fault.InvalidArgument, "the arguments have more than %d JSON values", maxValues))
	}
	return a.unwrapped <= maxValues
}

// scalarText returns a string's content, or a number or boolean as written.
func scalarText(raw json.RawMessage) (string, bool) {
	switch raw[0] {
	case '"':
		return unquote(raw), true
	case '{', '[', 'n':
		return "", false
	default:
		return string(raw), true
	}
}
