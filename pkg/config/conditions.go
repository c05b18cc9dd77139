package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/condition"
	"warehouse-mcp/pkg/internal/yamldoc"
)

// dependencies holds what a condition, or a pseudonym scope, depends on.
type dependencies struct {
	at                       yamldoc.Position
	scalars, lists, datasets []string
}

// requiredAttribute is an attribute that each key of a role must have.
type requiredAttribute struct {
	list bool
	at   yamldoc.Position
}

// Attributes returns the sorted names of the attributes that the role's row
// filters use, the filters that only subqueries reach included.
func (c *Config) Attributes(role *Role) []string {
	var names []string
	for filter := range role.Filters() {
		// Load has refused any condition that does not parse.
		if expr, err := condition.Parse(filter.Text); err == nil {
			scalars, lists := condition.Attributes(expr)
			names = append(append(names, scalars...), lists...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// checkCondition checks a condition on the dataset d. Its columns need the warehouse.
func (l *loader) checkCondition(source Source, what string, d *declaredDataset) dependencies {
	u := dependencies{at: yamldoc.Position(source.At)}
	if source.Text == "" {
		return u
	}
	expr, err := condition.Parse(source.Text)
	if err != nil {
		l.Fail(u.at, "%s: %v", what, err)
		return u
	}
	u.scalars, u.lists = condition.Attributes(expr)
	u.datasets = condition.Datasets(expr)
	for _, name := range u.datasets {
		if other, ok := lookup(l, l.datasets, u.at, "dataset", name); ok && d.onOtherConnection(other) {
			l.Fail(u.at, "%s: a subquery cannot read %q, which is on another connection", what, name)
		} else if ok && other.Summary != nil {
			l.Fail(u.at, "%s: a subquery cannot read the summary %q; read its source, %q", what, name, other.Summary.Of)
		}
	}
	return u
}

// checkCycles refuses row filters that read each other, by a depth-first search.
func (l *loader) checkCycles(role string, filters map[string]dependencies) {
	var path []string
	open := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if isOpen, seen := open[name]; seen {
			if isOpen {
				cycle := strings.Join(path[slices.Index(path, name):], " -> ")
				l.Fail(filters[name].at, "the row filters of role %q form a cycle: %s -> %s", role, cycle, name)
			}
			return
		}
		open[name], path = true, append(path, name)
		for _, next := range filters[name].datasets {
			visit(next)
		}
		open[name], path = false, path[:len(path)-1]
	}
	for _, name := range slices.Sorted(maps.Keys(filters)) {
		visit(name)
	}
}

func (l *loader) requireAttributes(role *declaredRole, u dependencies) {
	add := func(names []string, list bool) {
		for _, name := range names {
			if first, ok := role.required[name]; !ok {
				role.required[name] = requiredAttribute{list, u.at}
			} else if first.list != list {
				l.Fail(u.at, "role %q uses the attribute %q both as a single value and as a list (see %s)", role.Name, name, Position(first.at))
			}
		}
	}
	add(u.scalars, false)
	add(u.lists, true)
}

func (n requiredAttribute) describe(name string) string {
	if n.list {
		return fmt.Sprintf("the list ::%s at %s", name, Position(n.at))
	}
	return fmt.Sprintf("the single value :%s at %s", name, Position(n.at))
}
