package policy

import (
	"maps"
	"slices"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Catalog is the outcome of binding one connection. Each dataset has either a
// whole view for each of its roles, or the problems that say why it has none.
type Catalog struct {
	// views is keyed by role, then dataset.
	views map[string]map[string]*View
	// metricTypes is keyed by dataset, then metric.
	metricTypes map[string]map[string]schema.Type
	// problems is keyed by dataset.
	problems map[string]config.Problems
	// attributes holds, by role, each type that its conditions compare an attribute as.
	attributes map[string]map[attributeKey]attributeUse
	// keyProblems are those of attributes that do not fit the columns they are compared with.
	keyProblems config.Problems
}

// Views returns a role's views, by dataset.
func (c *Catalog) Views(role *config.Role) map[string]*View { return c.views[role.Name] }

// MetricType returns the type of a metric's value.
func (c *Catalog) MetricType(dataset, metric string) schema.Type {
	return c.metricTypes[dataset][metric]
}

// Err returns the problems of all datasets and keys as a config.Problems, or nil.
func (c *Catalog) Err() error {
	return asError(slices.Concat(append(slices.Collect(maps.Values(c.problems)), c.keyProblems)...))
}

func (c *Catalog) add(name string, bound boundDataset) {
	for role, uses := range bound.attributes {
		if c.attributes[role] == nil {
			c.attributes[role] = map[attributeKey]attributeUse{}
		}
		for _, use := range uses {
			c.attributes[role][attributeKey{name: use.name, kind: use.t.Kind}] = use
		}
	}
	if len(bound.problems) > 0 {
		c.problems[name] = bound.problems
		return
	}
	c.metricTypes[name] = bound.metricTypes
	for role, view := range bound.views {
		if c.views[role] == nil {
			c.views[role] = map[string]*View{}
		}
		c.views[role][name] = view
	}
}
