package check

import (
	"maps"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/operator/render"
	"warehouse-mcp/pkg/internal/policy"
)

// keptBarriers says which views and sql datasets let no predicate reach an index, and why.
func (c *Check) keptBarriers(catalog *policy.Catalog) (notes []string) {
	const advice = "; if the rows that it leaves out are no secret, excluded_rows_public: true frees the roles that have no row filter on it"
	byReason := map[string]map[string]bool{}
	for i := range c.config.Roles {
		for name, view := range catalog.Views(&c.config.Roles[i]) {
			reason := view.Obstacle
			if reason == "" {
				continue
			}
			if !view.Filtered {
				reason += advice
			}
			if byReason[reason] == nil {
				byReason[reason] = map[string]bool{}
			}
			byReason[reason][name] = true
		}
	}
	for reason, names := range byReason {
		maps.DeleteFunc(names, func(name string, _ bool) bool { return byReason[reason+advice][name] })
		if len(names) > 0 {
			datasets := someOf(slices.Sorted(maps.Keys(names)), c.datasetNames, "datasets")
			notes = append(notes, datasets+": the barrier keeps queries from its indexes and partitions, since "+reason)
		}
	}
	slices.Sort(notes)
	return notes
}

func (c *Check) noteLines() string {
	var text strings.Builder
	for _, f := range c.findings {
		for _, note := range f.notes {
			text.WriteString("note: " + render.Printable(note) + "\n")
		}
	}
	return text.String()
}
