package check

import (
	"fmt"
	"io"
	"math"
	"slices"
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
	warnings, tables := c.warnings(), []string{}
	if c.Err() == nil {
		losses, listed := c.losses()
		warnings, tables = append(warnings, c.policyWarnings(listed)...), []string{c.roles().String(), c.grants().String(), c.queryTable()}
		if losses.facts != nil {
			tables = append(tables, c.lossGrid(losses).String())
		}
	}
	return writeParts(out, append([]string{c.connections().String(), warningLines(warnings) + c.noteLines()}, tables...)...)
}

// writeParts puts a blank line between the parts that are not empty.
func writeParts(out io.Writer, parts ...string) error {
	_, err := io.WriteString(out, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n"))
	return err
}

func warningLines(warnings []string) string {
	var text strings.Builder
	for _, warning := range warnings {
		text.WriteString("warning: " + render.Printable(warning) + "\n")
	}
	return text.String()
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

func (c *Check) warnings() (warnings []string) {
	for i, connection := range c.config.Connections {
		for _, sentence := range c.findings[i].warnings {
			warnings = append(warnings, "connection "+connection.Name+": "+sentence)
		}
	}
	return slices.Concat(warnings, expiryWarnings(c.config.Keys, time.Now()), auditWarnings(c.config))
}

func expiryWarnings(keys []config.Key, now time.Time) (warnings []string) {
	for _, key := range keys {
		switch {
		case key.ExpiredAt(now):
			warnings = append(warnings, "key "+key.Name+" expired on "+key.Expires.Format(time.DateOnly))
		case key.ExpiredAt(now.Add(config.ExpiryNotice)):
			days := int(math.Ceil(key.Expires.Sub(now).Hours() / 24))
			warnings = append(warnings, fmt.Sprintf("key %s expires within %s, on %s at 00:00 UTC",
				key.Name, render.Count(days, "day"), key.Expires.Format(time.DateOnly)))
		}
	}
	return warnings
}

func (c *Check) roles() render.Grid {
	keys := map[string]int{}
	for _, key := range c.config.Keys {
		keys[key.Role]++
	}
	grid := render.Grid{Header: []string{"role", "keys", "datasets", "personal data", "own SQL", "max rows", "includes"}}
	for _, role := range c.config.Roles {
		datasets := fmt.Sprintf("%d of %d", len(role.Datasets), len(c.config.Datasets))
		grid.Rows = append(grid.Rows, []string{
			role.Name, strconv.Itoa(keys[role.Name]), datasets, personalData(c.policy.Access(&role)),
			yesOrNo(role.RunSQL), strconv.Itoa(role.Limits.MaxRows), listOrDash(role.Includes),
		})
	}
	return withoutUnused(grid, "includes")
}

// personalData says whether a role reads the raw values of the columns that are protected by default.
func personalData(access *policy.Access) string {
	var someRaw, someMasked bool
	for _, name := range access.Names {
		grant := access.Dataset(name)
		for _, column := range grant.Columns {
			isRaw := grant.Protection(column.Name).IsRaw()
			someRaw, someMasked = someRaw || isRaw && !policy.DefaultProtection(column).IsRaw(), someMasked || !isRaw
		}
	}
	switch {
	case access.Cleared && !someMasked:
		return "readable"
	case someRaw:
		return "partly readable"
	}
	return "protected"
}

// withoutUnused drops those of the optional columns that have a dash in every row.
func withoutUnused(grid render.Grid, optional ...string) render.Grid {
	for _, name := range optional {
		at := slices.Index(grid.Header, name)
		if slices.ContainsFunc(grid.Rows, func(row []string) bool { return row[at] != "-" }) {
			continue
		}
		grid.Header = slices.Delete(grid.Header, at, at+1)
		for i, row := range grid.Rows {
			grid.Rows[i] = slices.Delete(row, at, at+1)
		}
	}
	return grid
}

func (c *Check) grants() render.Grid {
	grid := render.Grid{Header: []string{"role", "dataset", "included from", "columns", "protected", "clear", "lookups", "hidden", "rows"}}
	for i := range c.config.Roles {
		role := &c.config.Roles[i]
		for j := range c.config.Datasets {
			if dataset := &c.config.Datasets[j]; c.policy.Access(role).Dataset(dataset.Name) != nil {
				grid.Rows = append(grid.Rows, c.grantRow(role, dataset))
			}
		}
	}
	return withoutUnused(grid, "included from", "clear", "lookups")
}

func (c *Check) grantRow(role *config.Role, dataset *config.Dataset) []string {
	access := c.policy.Access(role)
	grant := access.Dataset(dataset.Name)
	var protected, unmasked, lookups, hidden []string
	for _, column := range dataset.Columns {
		protection := grant.Protection(column.Name)
		switch {
		case protection.IsRaw() && protection.ByRole:
			unmasked = append(unmasked, column.Name)
		case column.ConditionsOnly || protection.IsRaw():
		case protection.Mask == policy.Hidden:
			hidden = append(hidden, column.Name)
		case protection.Label() == "":
			protected = append(protected, column.Name)
		default:
			protected = append(protected, column.Name+" ("+protection.Label()+")")
		}
		if protection.Lookup {
			lookups = append(lookups, column.Name)
		}
	}
	filter, _ := access.RowFilter(dataset.Name)
	return []string{
		role.Name, dataset.Name, includedFrom(role, dataset.Name), strconv.Itoa(len(grant.Columns)),
		listOrDash(protected), listOrDash(unmasked), listOrDash(lookups), listOrDash(hidden), rowsOf(dataset, rowsText(filter.Text)),
	}
}
