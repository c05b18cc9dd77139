package dialect

import "warehouse-mcp/pkg/internal/sql/schema"

// SessionZoned is also implemented by the dialect of an engine whose sessions are not in UTC.
type SessionZoned interface {
	// AtUTC turns an instant into the timestamp that it is in UTC, and a date or timestamp into an instant.
	AtUTC(expr string, t schema.Type) string
}

// Beside writes expr, of type t, to be compared with a value of type other. A
// date or timestamp beside an instant is in UTC, whatever the session's zone.
func Beside(d Dialect, expr string, t, other schema.Type) string {
	zoned, ok := d.(SessionZoned)
	if !ok || !t.Kind.IsCalendar() || !other.Kind.IsCalendar() || (t.Kind == schema.Instant) == (other.Kind == schema.Instant) {
		return expr
	}
	return zoned.AtUTC(expr, t)
}
