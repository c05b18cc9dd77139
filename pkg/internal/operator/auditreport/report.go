// Package auditreport owns `audit report`: it counts the calls in audit logs, filtered and grouped. It keeps the
// totals and not the lines, and takes files in any order.
package auditreport

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"warehouse-mcp/pkg/internal/operator/auditfile"
	"warehouse-mcp/pkg/internal/operator/render"
	"warehouse-mcp/pkg/internal/query"
)

// maxNamedLines keeps a mangled file from burying the report in warnings.
const maxNamedLines = 100

const (
	callEvent     = "tool_call"
	withheldEvent = "withheld"
)

// Report is the answer to a Question.
type Report struct {
	// Warnings say what could not be read or judged. They are safe for a terminal.
	Warnings []string

	groups  *groups
	elapsed time.Duration
}

// Build reads the files, of which "-" is stdin.
func Build(question Question, paths []string, stdin io.Reader) (*Report, error) {
	started := time.Now()
	filter, err := newFilter(question)
	if err != nil {
		return nil, err
	}
	groups, err := newGroups(question.By, filter)
	if err != nil {
		return nil, err
	}
	b := &builder{filter: filter, groups: groups, requests: newRequests(), sealed: lineSet{}, unsealed: newOverlaps()}
	skipped, err := auditfile.Read(paths, stdin, b.visit)
	if err != nil {
		return nil, err
	}
	warnings := skipped.Warnings()
	if b.records == 0 && len(warnings) > 0 {
		return nil, errors.New(strings.Join(warnings, "\n"))
	}
	unfinished := b.countUnfinishedExports()
	b.requests.takeBackWithheld()
	warnings = append(warnings, b.warnings(unfinished)...)
	return &Report{Warnings: warnings, groups: groups, elapsed: time.Since(started)}, nil
}

// builder is the state of one Build.
type builder struct {
	filter   *filter
	groups   *groups
	requests *requests
	sealed   lineSet
	unsealed *overlaps
	// call is the line at hand.
	call call
	file string

	records, repeats, unreadable int
	// named has a warning for each of the first unreadable lines.
	named []string
}

func (b *builder) visit(record auditfile.Record) error {
	b.records++
	if record.File != b.file {
		b.file = record.File
		b.requests.endFile()
	}
	switch c := &b.call; {
	case !c.parse(record.Text):
		// Another program's events need not have the gateway's fields.
		if c.event == nil || string(c.event) == callEvent || string(c.event) == withheldEvent || !json.Valid(record.Text) {
			b.skip(record)
		}
	case c.seq > 0 && !b.sealed.add(c.chain, c.seq):
		b.repeats++
	case string(c.event) == withheldEvent:
		b.requests.withhold(c.requestID)
	case string(c.event) == callEvent:
		if c.seq == 0 {
			b.unsealed.see(record)
		}
		b.addCall(record.Text)
	}
	return nil
}

func (b *builder) skip(record auditfile.Record) {
	if b.unreadable++; b.unreadable > maxNamedLines {
		return
	}
	state := "torn"
	if bytes.HasSuffix(record.Text, []byte("}")) && !record.Unterminated {
		state = "damaged"
	}
	b.named = append(b.named, fmt.Sprintf("%s:%d: the line is %s, and is not counted", render.Printable(record.File), record.Line, state))
}

func (b *builder) addCall(text []byte) {
	c := &b.call
	switch string(c.tool) {
	case query.ExportStartTool:
		b.requests.startExport(c.requestID, text)
		return
	case query.ExportTool:
		b.requests.endExport(c.requestID)
	}
	b.requests.remember(c.requestID, c.rows, b.count(c))
}

// count returns the totals that the call was added to, which are valid until the next call.
func (b *builder) count(c *call) []*totals {
	if !b.filter.matches(c) {
		return nil
	}
	return b.groups.add(c)
}

// countUnfinishedExports counts each export that has only its first line, and returns how many are in the report.
func (b *builder) countUnfinishedExports() (count int) {
	for _, text := range b.requests.unfinished {
		b.call.parse(text) // it did before
		b.call.tool = []byte(query.ExportTool)
		if len(b.count(&b.call)) > 0 {
			count++
		}
	}
	return count
}

func (b *builder) warnings(unfinishedExports int) []string {
	w := warnings(b.named)
	w.count(b.unreadable-maxNamedLines, "more line", "torn or damaged, and not counted")
	w.count(b.repeats, "line", "found again in an overlapping copy, and counted once")
	w = append(w, b.unsealed.warnings...)
	w.count(unfinishedExports, "export", "begun but not ended in these files, so an unknown number of rows is missing")
	w.count(b.groups.withoutColumns, "call", "logged by a release that recorded no columns, and counted under a column of NULL")
	if b.records == 0 {
		return append(w, "the log is empty")
	}
	return append(w, b.filter.warnings()...)
}

type warnings []string

// count adds a warning about n things, if there are any.
func (w *warnings) count(n int, noun, text string) {
	if n > 0 {
		*w = append(*w, render.Count(n, noun)+" "+text)
	}
}
