package config

import (
	"cmp"
	"strings"
	"time"
	_ "time/tzdata" // a file must be valid or not whatever the host has installed

	"warehouse-mcp/pkg/internal/yamldoc"
)

// Calendar says when the company's days begin.
type Calendar struct {
	// TimeZone is a name of the IANA database, such as Europe/Berlin or UTC.
	TimeZone string
}

func (l *loader) calendar(n *yamldoc.Node) Calendar {
	f := l.Fields(unlessNull(n), calendarShape)
	name := cmp.Or(l.optionalText(f["time_zone"], "time_zone"), "UTC")
	if strings.EqualFold(name, "UTC") {
		return Calendar{TimeZone: "UTC"}
	}
	// Engines disagree on names without an area: CET keeps summer time on some, and not on others.
	area, _, _ := strings.Cut(name, "/")
	if _, err := time.LoadLocation(name); err != nil || area == name || area == strings.ToLower(area) {
		l.Fail(f["time_zone"].At, "unknown time_zone %.60q; write UTC, or an area and a place as IANA spells them, such as Europe/Berlin", name)
	}
	return Calendar{TimeZone: name}
}
