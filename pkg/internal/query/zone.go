package query

import (
	"slices"

	"warehouse-mcp/pkg/config"
)

// Zone is the time zone in which a connection runs SQL.
type Zone struct{ Connection, Name string }

// Zones lists the zones of a role's connections, as far as they are known.
func (s *Service) Zones(role *config.Role) (zones []Zone) {
	for _, connection := range s.policy.Access(role).Connections {
		if name := s.warehouses[connection].Backend.TimeZone(); name != "" {
			zones = append(zones, Zone{connection, name})
		}
	}
	return zones
}

// utcNotice is for a query that is taken out of its connection's zone.
func utcNotice(zone string) string {
	if slices.Contains([]string{"", "UTC", "Etc/UTC", "GMT", "Etc/GMT"}, zone) {
		return ""
	}
	return "This query ran in UTC, as its periods or this role's policy need, and not in " + zone + "; in SQL, AT TIME ZONE gives local days."
}
