package check

import (
	"fmt"
	"slices"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/operator/render"
	"warehouse-mcp/pkg/internal/policy"
)

// loss is a part of a dataset that some roles lack, in words.
type loss struct {
	dataset string
	policy.Part
	because string
}

// losses gives the roles that have each loss. listed holds the computed columns that they lose though visible_columns lists them.
func (c *Check) losses() (all, listed tally[loss]) {
	for _, d := range c.config.Datasets {
		for _, role := range c.holders(d.Name) {
			for _, lost := range c.policy.Losses(role, d.Name) {
				fact := loss{d.Name, lost.Part, lost.Cause + " is hidden"}
				if lost.Seen.Mask != policy.Hidden {
					fact.because = lost.Cause + " is masked: " + maskText(lost.Seen)
				}
				all.add(fact, role.Name)
				if lost.Kind == policy.ColumnPart && slices.Contains(role.For(d.Name).VisibleColumns[d.Name], lost.Name) {
					listed.add(fact, role.Name)
				}
			}
		}
	}
	return all, listed
}

func (c *Check) lossGrid(losses tally[loss]) render.Grid {
	grid := render.Grid{Header: []string{"role", "dataset", "loses", "because"}}
	for _, l := range losses.facts {
		grid.Rows = append(grid.Rows, []string{c.someRoles(losses.names[l]), l.dataset, string(l.Kind) + " " + l.Name, l.because})
	}
	return grid
}

// policyWarnings need no warehouse, but do need SQL that parses.
func (c *Check) policyWarnings(listed tally[loss]) (warnings []string) {
	overlaps := c.overlaps()
	for _, o := range overlaps.facts {
		warnings = append(warnings, o.warning(c.someRoles(overlaps.names[o])))
	}
	warnings = append(warnings, c.unusableLookups()...)
	for _, l := range listed.facts {
		columns := c.datasets[l.dataset].Columns
		at := columns[slices.IndexFunc(columns, func(column config.Column) bool { return column.Name == l.Name })].At
		warnings = append(warnings, fmt.Sprintf("%s: role %s loses the computed column %s.%s, though visible_columns lists it: its input %s",
			at, c.someRoles(listed.names[l]), l.dataset, l.Name, l.because))
	}
	return warnings
}
