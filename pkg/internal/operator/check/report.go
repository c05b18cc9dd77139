package check

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/operator/render"
	"warehouse-mcp/pkg/internal/policy"
)

// WriteReport writes each connection's state and the warnings. The tables of
// access follow only if there is no mistake, which could make them wrong.
func (c *Check) WriteReport(out io.Writer) error {
	parts := []string{c.connections().String()}
	if warnings := c.warnings(); warnings != "" {
		parts = append(parts, warnings)
	}
	if c.Err() == nil {
		parts = append(parts, c.roles().String(), c.grants().String())
	}
	_, err := io.WriteString(out, strings.Join(parts, "\n"))
	return err
}

func (c *Check) connections() render.Grid {
	datasets := map[string]int{}
	for _, dataset := range c.config.Datasets {
		datasets[dataset.Connection]++
	}
	grid := render.Grid{Header: []string{"connection", "kind", "datasets", "state"}}
	for i, connection := range c.config.Connections {
		count := strconv.Itoa(datasets[connection.Name])
		grid.Rows = append(grid.Rows, []string{connection.Name, string(connection.Kind), count, c.findings[i].state})
	}
	return grid
}

func (c *Check) warnings() string {
	var text strings.Builder
	for i, connection := range c.config.Connections {
		for _, sentence := range c.findings[i].warnings {
			fmt.Fprintf(&text, "warning: connection %s: %s\n", connection.Name, render.Printable(sentence))
		}
	}
	for _, key := range c.config.Keys {
		if !key.Expires.IsZero() && !time.Now().Before(key.Expires) {
			fmt.Fprintf(&text, "warning: key %s expired on %s\n", render.Printable(key.Name), key.Expires.Format(time.DateOnly))
		}
	}
	return text.String()
}

func (c *Check) roles() render.Grid {
	keys := map[string]int{}
	for _, key := range c.config.Keys {
		keys[key.Role]++
	}
	grid := render.Grid{Header: []string{"role", "keys", "datasets", "personal data", "own SQL", "max rows"}}
	for _, role := range c.config.Roles {
		personal, sql := "protected", "no"
		if c.policy.Access(&role).Cleared {
			personal = "readable"
		}
		if role.RunSQL {
			sql = "yes"
		}
		datasets := fmt.Sprintf("%d of %d", len(role.Datasets), len(c.config.Datasets))
		maxRows := strconv.Itoa(role.Limits.MaxRows)
		grid.Rows = append(grid.Rows, []string{role.Name, strconv.Itoa(keys[role.Name]), datasets, personal, sql, maxRows})
	}
	return grid
}

func (c *Check) grants() render.Grid {
	grid := render.Grid{Header: []string{"role", "dataset", "columns", "protected", "hidden", "rows"}}
	for i := range c.config.Roles {
		role := &c.config.Roles[i]
		for _, dataset := range c.config.Datasets {
			if grant := c.policy.Access(role).Dataset(dataset.Name); grant != nil {
				grid.Rows = append(grid.Rows, grantRow(role, dataset, grant))
			}
		}
	}
	return grid
}

func grantRow(role *config.Role, dataset config.Dataset, grant *policy.Grant) []string {
	var protected, hidden []string
	for _, column := range dataset.Columns {
		switch protection := grant.Protection(column.Name); {
		case column.ConditionsOnly || protection.IsRaw():
		case protection.Mask == policy.Hidden:
			hidden = append(hidden, column.Name)
		case protection.Label() == "":
			protected = append(protected, column.Name)
		default:
			protected = append(protected, column.Name+" ("+protection.Label()+")")
		}
	}
	rows := "all"
	if grant.Filtered {
		rows = strings.Join(strings.Fields(role.RowFilters[dataset.Name].Text), " ")
	}
	list := func(names []string) string { return cmp.Or(strings.Join(names, ", "), "-") }
	return []string{role.Name, dataset.Name, strconv.Itoa(len(grant.Columns)), list(protected), list(hidden), rows}
}
