package auditreport

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/jsonquote"
)

// dimension is one value of --by.
type dimension struct {
	name string
	// appendValue writes JSON.
	appendValue func(out []byte, c *call, read read) []byte
}

// read is one of a call's datasets, or one of its columns with that column's dataset. Either may be missing.
type read struct{ dataset, column []byte }

var dimensions = []dimension{
	{"key", func(out []byte, c *call, _ read) []byte { return appendName(out, c.key) }},
	{"role", func(out []byte, c *call, _ read) []byte { return appendName(out, c.role) }},
	{"dataset", func(out []byte, _ *call, r read) []byte { return appendName(out, r.dataset) }},
	{"column", func(out []byte, _ *call, r read) []byte { return appendName(out, r.column) }},
	{"day", func(out []byte, c *call, _ read) []byte { return appendName(out, c.day) }},
	{"tool", func(out []byte, c *call, _ read) []byte { return appendName(out, c.tool) }},
	{"key_id", func(out []byte, c *call, _ read) []byte { return appendName(out, c.keyID) }},
	{"issuer", func(out []byte, c *call, _ read) []byte { return appendName(out, c.issuer) }},
}

// Dimensions lists what Question.By may hold.
func Dimensions() string {
	names := make([]string, len(dimensions))
	for i, d := range dimensions {
		names[i] = d.name
	}
	return strings.Join(names, ", ")
}

func appendName(out, name []byte) []byte {
	if len(name) == 0 {
		return append(out, "null"...)
	}
	return jsonquote.Append(out, name)
}

type totals struct {
	calls, rows, refusals int64
	// lastCall numbers the last call that was added, which may have several reads in one group.
	lastCall int
}

// groups is the report's rows.
type groups struct {
	by                  []dimension
	byDataset, byColumn bool
	filter              *filter
	// totals is keyed by the values of by, as JSON with commas between.
	totals                map[string]*totals
	calls, withoutColumns int

	// These are for the call at hand.
	key     []byte
	reads   []read
	touched []*totals
}

func newGroups(by []string, f *filter) (*groups, error) {
	if len(by) == 0 {
		return nil, fmt.Errorf("--by is empty; give some of %s", Dimensions())
	}
	g := &groups{filter: f, totals: map[string]*totals{}}
	for _, typed := range by {
		name := strings.ToLower(strings.TrimSpace(typed))
		isIt := func(d dimension) bool { return d.name == name }
		i := slices.IndexFunc(dimensions, isIt)
		if i < 0 {
			return nil, fmt.Errorf("--by has %q; give some of %s", typed, Dimensions())
		}
		if !slices.ContainsFunc(g.by, isIt) {
			g.by = append(g.by, dimensions[i])
		}
		g.byDataset, g.byColumn = g.byDataset || name == "dataset", g.byColumn || name == "column"
	}
	return g, nil
}

// add counts a call once in each of its groups, and returns those.
func (g *groups) add(c *call) []*totals {
	g.calls++
	if g.byColumn && !c.hasColumns && len(c.datasets) > 0 {
		g.withoutColumns++
	}
	g.findReads(c)
	g.touched = g.touched[:0]
	for _, read := range g.reads {
		t := g.totalsOf(c, read)
		if t.lastCall == g.calls {
			continue
		}
		t.lastCall, g.touched = g.calls, append(g.touched, t)
		t.calls++
		t.rows += c.rows
		if c.isDenied {
			t.refusals++
		}
	}
	return g.touched
}

// findReads leaves out what was only joined to the dataset or column in question. It finds at least one read, so that no call is lost.
func (g *groups) findReads(c *call) {
	f := g.filter
	g.reads = g.reads[:0]
	if g.byColumn || g.byDataset && f.columns.isSet() {
		for _, column := range c.columns {
			if dataset := datasetOf(column); f.columns.allows(column) && (f.columns.isSet() || f.datasets.allows(dataset)) {
				g.reads = append(g.reads, read{dataset, column})
			}
		}
	}
	if g.byDataset && !f.columns.isSet() {
		withColumns := g.reads
		for _, dataset := range c.datasets {
			if f.datasets.allows(dataset) && !slices.ContainsFunc(withColumns, func(r read) bool { return bytes.Equal(r.dataset, dataset) }) {
				g.reads = append(g.reads, read{dataset: dataset})
			}
		}
	}
	if len(g.reads) == 0 {
		g.reads = append(g.reads, read{})
	}
}

func (g *groups) totalsOf(c *call, read read) *totals {
	g.key = g.key[:0]
	for _, d := range g.by {
		g.key = append(d.appendValue(g.key, c, read), ',')
	}
	key := g.key[:len(g.key)-1]
	t := g.totals[string(key)]
	if t == nil {
		t = &totals{}
		g.totals[string(key)] = t
	}
	return t
}
