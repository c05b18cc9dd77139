package policy

import (
	"regexp"
	"slices"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// clockWords is in every expression that makes an instant or reads today's date.
var clockWords = regexp.MustCompile(`(?i)\b(now|today|tomorrow|yesterday)\b|\bage"?\s*\(|` +
	`current_(date|time)|localtime|timestamp|time\s*zone`)

// readsZone reports whether a computed column, or a dataset's sql, may depend on the session's time zone.
func (b *binding) readsZone(r *relation, s *snippet) bool {
	zoned := func(c schema.Column) bool {
		named := s.facts.AllColumns || slices.Contains(s.facts.Columns, b.dialect.ColumnKey(c.Name))
		return named && (c.Type.Kind == schema.Instant || c.Type.Zoned)
	}
	return clockWords.MatchString(s.sql) ||
		slices.ContainsFunc(r.physical, func(f field) bool { return zoned(f.Column) }) ||
		slices.ContainsFunc(r.tables, func(t *schema.Table) bool { return slices.ContainsFunc(t.Columns, zoned) })
}

// markZoned marks the columns of a dataset's sql that may depend on the session's time zone.
// One that has the name and type of a stored column is taken for it, unless it is a time.
func (b *binding) markZoned(r *relation, columns []schema.Column) {
	if !b.readsZone(r, r.source) {
		return
	}
	for i, column := range columns {
		same := func(c schema.Column) bool { return c.Name == column.Name && c.Type.Name == column.Type.Name }
		stored := slices.ContainsFunc(r.tables, func(t *schema.Table) bool { return slices.ContainsFunc(t.Columns, same) })
		columns[i].Type.Zoned = column.Type.Zoned || column.Type.Kind.IsCalendar() || !stored
	}
}

// NeedsUTC reports whether the view's filter or masks would move with the session's time zone.
func (v *View) NeedsUTC() bool {
	return v.needsUTC || v.filter != nil && v.filter.zoned || slices.ContainsFunc(v.outputs, func(o output) bool { return o.zoned })
}
