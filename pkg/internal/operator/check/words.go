package check

import (
	"fmt"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/policy"
)

// maskText says what a role sees of a column, but not why.
func maskText(p policy.Protection) string {
	text := p.String()
	if p.Mask == policy.Clear {
		text = "raw"
	}
	if p.IsConditional() {
		return "pseudonym where " + oneLine(p.PseudonymWhen.Text) + ", else " + text
	}
	return text
}

// seenText is maskText with the reason for a raw value.
func seenText(column *config.Column, p policy.Protection) string {
	switch {
	case !p.IsRaw():
		return maskText(p)
	case p.ByRole:
		return "raw: mask clear"
	case !policy.DefaultProtection(column).IsRaw():
		return "raw: pii_clearance"
	case p.Stated:
		return "raw: pii: false"
	}
	return "raw: not marked personal"
}

func summaryText(s *config.Summary) string {
	return fmt.Sprintf("summary of %s by %s, for groups of %d or more", s.Of, strings.Join(s.By, ", "), s.MinGroup)
}

// rowsOf takes the words for a dataset's filter, which for a summary is its source's.
func rowsOf(d *config.Dataset, filter string) string {
	if d.Summary == nil {
		return filter
	}
	return summaryText(d.Summary) + "; its rows: " + filter
}

func includedFrom(role *config.Role, dataset string) string {
	if origin := role.For(dataset); origin.Name != role.Name {
		return origin.Name
	}
	return "-"
}

// sourceText says where a dataset's rows come from.
func sourceText(d *config.Dataset) string {
	switch {
	case d.Summary != nil:
		return summaryText(d.Summary)
	case d.Files != "":
		return "files " + d.Files
	case d.Table == nil:
		return "sql " + d.SQL.Text
	}
	parts := make([]string, len(d.Table))
	for i, part := range d.Table {
		if parts[i] = part; strings.Contains(part, ".") {
			parts[i] = strconv.Quote(part)
		}
	}
	return "table " + strings.Join(parts, ".")
}

// scopeText says who shares a role's pseudonyms.
func (c *Check) scopeText(role *config.Role) string {
	switch {
	case role.PseudonymScope != "":
		return role.PseudonymScope
	case c.policy.Access(role).RowsDifferByKey():
		return "each key's own"
	}
	return role.Name
}

func limitText(limit int64) string {
	if limit == 0 {
		return "no limit"
	}
	return strconv.FormatInt(limit, 10)
}

// groupsText names the tokens whose role claim holds all of values.
func groupsText(values []string) string { return strings.Join(values, " + ") }
