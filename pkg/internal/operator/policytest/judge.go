package policytest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/query"
)

// Judge takes what the case's call returned, and says in lines of text how that
// departs from the case. No lines is a pass.
func (c Case) Judge(reply query.Reply, err error) []string {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return c.judgeRefusal(refusal)
	}
	var r contents
	if err == nil {
		r, err = contentsOf(reply)
	}
	if err != nil {
		return []string{err.Error()}
	}
	if c.refused != "" {
		return append([]string{"the call was answered; want refused: " + string(c.refused)}, c.leaks(r.search)...)
	}
	return slices.Concat(c.leaks(r.search), c.judgeTable(r), c.judgeNotice(r), c.judgeCompleteness(r))
}

func (c Case) judgeRefusal(refusal *fault.Error) []string {
	lines := c.leaks(func(text string) string {
		if contains(refusal.Message, text, false) {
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

func (c Case) judgeTable(r contents) (lines []string) {
	if c.rows == nil && c.columns == nil {
		return nil
	}
	if !r.isTable && (c.rows != nil || c.Dataset == "") {
		return []string{"this tool returns no table, so rows and columns do not apply"}
	}
	if c.columns != nil && !matches(c.columns, r.columns) {
		lines = append(lines, "the columns differ:", "- "+show(c.columns), "+ "+show(r.columns))
	}
	if c.rows != nil {
		lines = append(lines, diff(c.rows, r.rows, c.ordered)...)
	}
	return lines
}

func (c Case) judgeNotice(r contents) []string {
	if strings.Contains(r.notice, c.notice) {
		return nil
	}
	return []string{"the reply has another notice:", "- " + c.notice, "+ " + cmp.Or(r.notice, "(none)")}
}

// judgeCompleteness fails a case that would pass only for lack of something to look at.
func (c Case) judgeCompleteness(r contents) []string {
	switch {
	case c.truncated && !r.cut:
		return []string{"the result is whole; want truncated: true"}
	case r.cut && !c.truncated && (c.rows != nil || c.never != nil):
		return []string{strings.TrimSpace("only a part of the result could be checked; ask for less, or write truncated: true. " + r.notice)}
	case c.never != nil && c.rows == nil && r.isTable && len(r.rows) == 0:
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
