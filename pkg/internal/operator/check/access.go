package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/operator/render"
	"warehouse-mcp/pkg/internal/policy"
)

// These are the tables of check --access.

func (c *Check) callers() render.Grid {
	keys, groups := map[string][]string{}, map[string][]string{}
	for _, key := range c.keys() {
		keys[key.Role] = append(keys[key.Role], key.Name)
	}
	for _, entry := range tokenEntries(c.config) {
		groups[entry.Role] = append(groups[entry.Role], groupsText(entry.Values))
	}
	grid := render.Grid{Header: []string{"role", "includes", "keys", "token groups", "own SQL", "pseudonym scope", "rows a day"}}
	for i := range c.config.Roles {
		role := &c.config.Roles[i]
		named := listOrDash(keys[role.Name])
		if count := len(keys[role.Name]); count > mostNamed {
			named = strconv.Itoa(count) + " keys"
		}
		grid.Rows = append(grid.Rows, []string{
			role.Name, listOrDash(role.Includes), named, listOrDash(groups[role.Name]),
			yesOrNo(role.RunSQL), c.scopeText(role), limitText(role.Limits.RowsPerDay),
		})
	}
	return grid
}

// keys has each api_key_env key, whether or not its variable is set here.
func (c *Check) keys() []config.Key {
	keys := slices.DeleteFunc(slices.Clone(c.config.Keys), func(key config.Key) bool { return strings.HasPrefix(key.Name, "env:") })
	for _, role := range c.config.Roles {
		if role.APIKeyEnv != "" {
			keys = append(keys, config.Key{At: role.At, Name: "env:" + role.APIKeyEnv, Role: role.Name, Limits: role.Limits})
		}
	}
	return keys
}

func tokenEntries(cfg *config.Config) []config.OIDCRole {
	if cfg.OIDC == nil {
		return nil
	}
	return cfg.OIDC.Roles
}

// rows has one line for all the datasets and roles that have the same filter.
func (c *Check) rows() render.Grid {
	type given struct{ rows, from string }
	type line struct {
		given
		roles string
	}
	var lines tally[line]
	for _, d := range c.config.Datasets {
		var ways tally[given]
		for _, role := range c.holders(d.Name) {
			rows := c.reading(role, c.policy.Access(role).Dataset(d.Name))
			ways.add(given{rowsOf(&d, rows.String()), includedFrom(role, d.Name)}, role.Name)
		}
		for _, way := range ways.facts {
			lines.add(line{way, c.someRoles(ways.names[way])}, d.Name)
		}
		if ways.facts == nil {
			lines.add(line{given{"none", "-"}, "no role"}, d.Name)
		}
	}
	grid := render.Grid{Header: []string{"dataset", "role", "included from", "rows"}}
	for _, l := range lines.facts {
		grid.Rows = append(grid.Rows, []string{someOf(lines.names[l], c.datasetNames, "datasets"), l.roles, l.from, l.rows})
	}
	return grid
}

func (c *Check) columns() render.Grid {
	grid := render.Grid{Header: []string{"column", "seen as", "role"}}
	summaries := map[string][]*config.Dataset{}
	for i := range c.config.Datasets {
		if d := &c.config.Datasets[i]; d.Summary != nil {
			summaries[d.Summary.Of] = append(summaries[d.Summary.Of], d)
		}
	}
	for i := range c.config.Datasets {
		d := &c.config.Datasets[i]
		holders := c.holders(d.Name)
		names, grants := make([]string, len(holders)), make([]*policy.Grant, len(holders))
		for j, role := range holders {
			names[j], grants[j] = role.Name, c.policy.Access(role).Dataset(d.Name)
		}
		for j := range d.Columns {
			column := &d.Columns[j]
			ways, name := c.waysOfSeeing(d, column, names, grants), d.Name+"."+column.Name
			for _, way := range ways.facts {
				grid.Rows = append(grid.Rows, []string{name, way, someOf(ways.names[way], names, "roles with the dataset")})
			}
			through := c.throughSummaries(summaries[d.Name], column.Name)
			for _, way := range through.facts {
				grid.Rows = append(grid.Rows, []string{name, way, c.someRoles(through.names[way])})
			}
		}
	}
	return grid
}

// waysOfSeeing takes the roles that have the dataset, and each one's grant.
func (c *Check) waysOfSeeing(d *config.Dataset, column *config.Column, roles []string, grants []*policy.Grant) (ways tally[string]) {
	texts := map[policy.Protection]string{}
	for i, grant := range grants {
		p := grant.Protection(column.Name)
		if texts[p] == "" {
			texts[p] = c.columnText(d, column, p)
		}
		ways.add(texts[p], roles[i])
	}
	return ways
}

func (c *Check) columnText(d *config.Dataset, column *config.Column, p policy.Protection) string {
	text := seenText(column, p)
	switch {
	case column.ConditionsOnly:
		return "hidden: conditions_only"
	case p.Mask == policy.Hidden:
		return text
	case d.Summary != nil && p.IsRaw():
		return partOfSummary(d.Summary, column.Name)
	case d.Summary != nil:
		return partOfSummary(d.Summary, column.Name) + ", as " + text
	}
	if inputs := c.policy.Inputs(d.Name, column.Name); inputs != nil {
		text += "; computed from " + strings.Join(inputs, ", ")
	}
	if p.Lookup {
		text += "; lookups"
	}
	return text
}

// partOfSummary says what one of a summary's columns holds.
func partOfSummary(s *config.Summary, column string) string {
	if mean := meanOf(s, column); mean != nil {
		return "mean, to the nearest " + mean.Step
	}
	switch column {
	case config.PeopleColumn:
		return "count of " + s.Person
	case config.PooledColumn:
		return fmt.Sprintf("marks the pool of groups under %d", s.MinGroup)
	}
	return "raw: names the group"
}

func meanOf(s *config.Summary, column string) *config.Mean {
	if at := slices.IndexFunc(s.Means, func(mean config.Mean) bool { return mean.Column == column }); at >= 0 {
		return &s.Means[at]
	}
	return nil
}

// throughSummaries gives the roles that learn of a source's column from a summary, whether or not they have the source.
func (c *Check) throughSummaries(summaries []*config.Dataset, column string) (ways tally[string]) {
	for _, d := range summaries {
		if meanOf(d.Summary, column) == nil && !slices.Contains(d.Summary.By, column) {
			continue
		}
		way := partOfSummary(d.Summary, column) + ", in the summary " + d.Name
		for _, role := range c.holders(d.Name) {
			if showsValues(c.policy.Access(role).Dataset(d.Name).Protection(column)) {
				ways.add(way, role.Name)
			}
		}
	}
	return ways
}
