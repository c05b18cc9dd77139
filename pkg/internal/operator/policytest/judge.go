package policytest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/fault"
)

// reply is a tool's result, by field.
type reply map[string]value

// notData holds the fields that repeat the request or measure the call.
var notData = []string{"sql", "column_types", "row_count", "elapsed_ms", "bytes_processed", "redacted_values"}

// Judge takes what the case's call returned, and says in lines of text how that
// departs from the case. No lines is a pass.
func (c Case) Judge(result []byte, err error) []string {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return c.judgeRefusal(refusal)
	}
	var r reply
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(result))
		decoder.UseNumber()
		err = decoder.Decode(&r)
	}
	if err != nil {
		return []string{err.Error()}
	}
	if c.refused != "" {
		return append([]string{"the call was answered; want refused: " + string(c.refused)}, c.leaks(r.search)...)
	}
	return slices.Concat(c.leaks(r.search), c.judgeTable(r), c.judgeCompleteness(r))
}

func (c Case) judgeRefusal(refusal *fault.Error) []string {
	lines := c.leaks(func(text string) string {
		if holds(refusal.Message, text, false) {
			return "the refusal"
		}
		return ""
	})
	switch {
	case c.refused == "":
		return append(lines, "the call was refused, and the case does not expect that: "+refusal.Error())
	case c.refused != refusal.Code:
		return append(lines, "the refusal has another code:", "- "+string(c.refused), "+ "+refusal.Error())
	case !strings.Contains(refusal.Message, c.message):
		return append(lines, "the refusal has another message:", "- "+c.message, "+ "+refusal.Message)
	}
	return lines
}

func (c Case) judgeTable(r reply) (lines []string) {
	if c.rows == nil && c.columns == nil {
		return nil
	}
	rows, isTable := r["rows"].([]value)
	if !isTable {
		return []string{"this tool returns no table, so rows and columns do not apply"}
	}
	if c.columns != nil && !matches(c.columns, r["columns"]) {
		lines = append(lines, "the columns differ:", "- "+show(c.columns), "+ "+show(r["columns"]))
	}
	if c.rows != nil {
		lines = append(lines, diff(c.rows, rows, c.ordered)...)
	}
	return lines
}

// judgeCompleteness fails a case that would pass only for lack of something to look at.
func (c Case) judgeCompleteness(r reply) []string {
	notice, _ := r["notice"].(string)
	rows, isTable := r["rows"].([]value)
	cut := notice != "" || r["next_cursor"] != nil
	// A table's notice may be about masks or odd values instead.
	if lostRows, stated := r["truncated"].(bool); stated {
		cut = lostRows || strings.Contains(notice, "cells were cut")
	}
	switch {
	case c.truncated && !cut:
		return []string{"the result is whole; want truncated: true"}
	case cut && !c.truncated && (c.rows != nil || c.never != nil):
		return []string{strings.TrimSpace("only a part of the result could be checked; ask for less, or write truncated: true. " + notice)}
	case c.never != nil && c.rows == nil && isTable && len(rows) == 0:
		return []string{"there are no rows, so never proves nothing; if that is the point, write rows: []"}
	}
	return nil
}

// leaks asks find for the place of each forbidden value.
func (c Case) leaks(find func(text string) (place string)) (lines []string) {
	for _, f := range c.never {
		if place := find(f.text); place != "" {
			lines = append(lines, fmt.Sprintf("%q must never appear, and is in %s", f.spelled, place))
		}
	}
	return lines
}

func (r reply) search(text string) (place string) {
	for _, field := range []string{"rows", "sample_rows"} {
		rows, _ := r[field].([]value)
		if at := slices.IndexFunc(rows, func(row value) bool { return holds(row, text, true) }); at >= 0 {
			return fmt.Sprintf("row %d of %s", at+1, field)
		}
	}
	for field, v := range r {
		if !slices.Contains(notData, field) && holds(v, text, false) && (place == "" || field < place) {
			place = field
		}
	}
	return place
}
