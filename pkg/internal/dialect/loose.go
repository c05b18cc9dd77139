package dialect

import "warehouse-mcp/pkg/internal/schema"

// Loose is also implemented by the dialect of an engine whose columns hold any
// value in any spelling, so that a plain comparison may be wrong.
type Loose interface {
	// Untyped reports whether t says nothing of a column's values. Such a type
	// has the kind Text, until a comparison gives it the other side's.
	Untyped(t schema.Type) bool
	// ComparedColumn writes a column for a comparison as t. It is NULL where
	// the column holds what cannot be read as t.
	ComparedColumn(column string, t schema.Type) string
	// ComparedValue writes a literal or placeholder to compare with that. The
	// dialect's placeholders hold no comma.
	ComparedValue(value, column string, t schema.Type) string
}

// Comparisons returns the way in which d compares.
func Comparisons(d Dialect) Loose {
	if loose, ok := d.(Loose); ok {
		return loose
	}
	return AsStored{}
}

// AsStored leaves both sides of a comparison as they are.
type AsStored struct{}

// Untyped implements Loose.
func (AsStored) Untyped(schema.Type) bool { return false }

// ComparedColumn implements Loose.
func (AsStored) ComparedColumn(column string, _ schema.Type) string { return column }

// ComparedValue implements Loose.
func (AsStored) ComparedValue(value, _ string, _ schema.Type) string { return value }
