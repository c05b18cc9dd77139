package semantic

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/policy/masked"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// maxJoins bounds the references that one request follows.
const maxJoins = 20

// operand is a column or a metric.
type operand struct {
	sql string
	t   schema.Type
	// origin is the column whose values it holds, as the role sees them. It is nil for most metrics.
	origin *masked.Column
}

// join is one reference that was followed. It exposes its columns under names
// of their own, so that a metric's bare names still mean the base dataset's.
type join struct {
	parent    *join
	reference string
	view      *policy.View
	alias     string
	// exposed goes from a column's name to its new one.
	exposed map[string]string
	on      []string
	// key holds the view's columns that on compares.
	key []keyColumn
}

// column resolves a column's name or a path, and adds the joins that it needs.
func (p *Plan) column(path string) (operand, error) {
	hops, end, name := p.model.Access.Follow(p.base.Grant, path)
	if end.Column(name) == nil {
		return operand{}, invalid("there is no column %.80q in dataset %s%s", name, end.Name, p.pathHint(path, end, name))
	}
	var last *join
	for _, reference := range hops {
		if last = p.follow(last, reference); len(p.joins) > maxJoins {
			return operand{}, invalid("the paths follow more than %d references", maxJoins)
		}
	}
	return p.operand(last, name), nil
}

// operand gives a column of a join, which is nil for the base.
func (p *Plan) operand(j *join, name string) operand {
	view := p.base
	if j != nil {
		view = j.view
	}
	at := slices.IndexFunc(view.Schema, func(column schema.Column) bool { return column.Name == name })
	return operand{p.columnSQL(j, name), view.Schema[at].Type, &view.Masks()[at]}
}

// follow returns the join for a reference of parent, which is nil for the base.
func (p *Plan) follow(parent *join, reference config.Reference) *join {
	for _, j := range p.joins {
		if j.parent == parent && j.reference == reference.Name {
			return j
		}
	}
	j := &join{parent: parent, reference: reference.Name, view: p.model.Views[reference.Dataset], exposed: map[string]string{}}
	j.alias = plainName(reference.Name, p.isTaken)
	p.joins = append(p.joins, j)
	for _, from := range slices.Sorted(maps.Keys(reference.Columns)) {
		left, right := p.operand(parent, from), p.operand(j, reference.Columns[from])
		j.on = append(j.on, dialect.AlignZone(p.model.Dialect, left.sql, left.t, right.t)+" = "+right.sql)
		key := keyColumn{name: reference.Columns[from]}
		if left.t.Collation != right.t.Collation {
			key.collation = left.t.Collation
		}
		j.key = append(j.key, key)
		p.Masks.Match(left.origin)
		p.Masks.Match(right.origin)
	}
	return j
}

func (p *Plan) columnSQL(j *join, name string) string {
	quote := p.model.Dialect.Quote
	if j == nil {
		return quote(p.base.Name) + "." + quote(name)
	}
	if j.exposed[name] == "" {
		j.exposed[name] = plainName(j.alias+"."+name, p.isTaken)
	}
	return quote(j.alias) + "." + quote(j.exposed[name])
}

// isTaken reports whether a name already means something in the FROM clause.
func (p *Plan) isTaken(name string) bool {
	same := func(other string) bool { return strings.EqualFold(name, other) }
	return same(p.base.Name) ||
		slices.ContainsFunc(p.base.Schema, func(column schema.Column) bool { return same(column.Name) }) ||
		slices.ContainsFunc(p.joins, func(j *join) bool {
			return same(j.alias) || slices.ContainsFunc(slices.Collect(maps.Values(j.exposed)), same)
		})
}

var notPlain = regexp.MustCompile(`[^A-Za-z0-9_]|^[0-9]`)

// plainName makes a short alias out of name, and numbers it if it is taken.
func plainName(name string, taken func(string) bool) string {
	const longest = 56 // Postgres cuts names at 63 bytes
	stem := notPlain.ReplaceAllString(name, "_")
	stem = stem[:min(len(stem), longest)]
	alias := stem
	for n := 2; taken(alias); n++ {
		alias = stem + "_" + strconv.Itoa(n)
	}
	return alias
}
