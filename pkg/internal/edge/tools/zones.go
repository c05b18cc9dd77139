package tools

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/query"
)

// zoneAdvice ends the description of a tool that runs SQL.
func zoneAdvice(zones []query.Zone) string {
	if len(zones) == 0 {
		return ""
	}
	names := []string{zones[0].Name}
	if slices.ContainsFunc(zones, func(zone query.Zone) bool { return zone.Name != zones[0].Name }) {
		names = nil
		for _, zone := range zones {
			names = append(names, zone.Name+" on connection "+zone.Connection)
		}
	}
	return " SQL runs in the time zone " + strings.Join(names, ", ") + ", which decides a timestamp's date. " +
		"Timestamps with a zone are returned in UTC."
}
