package personal

import (
	"slices"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// SuggestMask gives the mask that keeps the most useful part of a personal column, as a configuration
// spells it, or "". The mask always fits the column's type.
func (t Table) SuggestMask(c Column) string {
	kind, holds, values := c.Type.Kind, t.interpret(c.Name, c.Type.Kind).holds, trimmed(c.Values)
	mostlyAre := func(find func(string) match) bool {
		return fraction(values, func(value string) bool { return find(value) == whole }) > 0.5
	}
	switch {
	case kind == schema.Text && (mostlyAre(findEmail) || holds == email):
		return "domain"
	case kind == schema.Text && (holds == phone || holds == "" && mostlyAre(findPhone)):
		return "{last: 4}"
	case kind.IsCalendar() && holds == birth:
		return "year"
	case kind.IsNumber() && (holds == pay || holds == "" && t.matter == pay && t.holdsMatter(c.Column)):
		return "{bucket: " + payBucket(words(c.Name)) + "}"
	}
	return ""
}

// payBucket goes by the name, since a size that came from the values would tell of them.
func payBucket(name []string) string {
	has := func(choices ...string) bool {
		return slices.ContainsFunc(name, func(word string) bool { return slices.Contains(choices, word) })
	}
	switch {
	case has("hourly", "hour", "hourlyrate", "rate", "pct", "percent"):
		return "10"
	case has("monthly", "month", "weekly", "bonus", "commission"):
		return "1000"
	}
	return "10000"
}
