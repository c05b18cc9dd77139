package check

import (
	"fmt"
	"maps"
	"slices"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/policy"
)

// unusableLookups warns of lookups that no call can use, since only a metric query looks up.
func (c *Check) unusableLookups() (warnings []string) {
	for i := range c.config.Roles {
		role := &c.config.Roles[i]
		if len(role.Lookups) == 0 {
			continue
		}
		if c.config.Toolset == config.ToolsetTables {
			const noTool = "%s: role %s has lookups, which only a metric query can use, and toolset: tables has none; write toolset: warehouse"
			warnings = append(warnings, fmt.Sprintf(noTool, role.At, role.Name))
			continue
		}
		reached := reachedByMetrics(c.policy.Access(role))
		for _, dataset := range slices.Sorted(maps.Keys(role.Lookups)) {
			if !reached[dataset] && len(role.Lookups[dataset]) > 0 {
				const noMetric = "%s: role %s has lookups on %s, which none of its metrics reaches; give that dataset a metric, such as count(*)"
				warnings = append(warnings, fmt.Sprintf(noMetric, role.At, role.Name, dataset))
			}
		}
	}
	return warnings
}

// reachedByMetrics gives the datasets that have a metric, and those that their references lead to.
func reachedByMetrics(access *policy.Access) map[string]bool {
	reached := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if reached[name] {
			return
		}
		reached[name] = true
		for _, reference := range access.Dataset(name).References {
			visit(reference.Dataset)
		}
	}
	for _, name := range access.Names {
		if len(access.Dataset(name).Metrics) > 0 {
			visit(name)
		}
	}
	return reached
}
