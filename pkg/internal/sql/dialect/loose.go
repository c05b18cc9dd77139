package dialect

import "warehouse-mcp/pkg/internal/sql/schema"

// Loose is also implemented by the dialect of an engine whose columns hold any
// value in any spelling, so that a plain comparison or sum may be wrong.
type Loose interface {
	// Untyped reports whether t says nothing of a column's values. Such a type
	// has the kind Text, until a comparison gives it the other side's.
	Untyped(t schema.Type) bool
	// ComparedColumn writes a column for a comparison as t. It is NULL where
	// the column holds what cannot be read as t, unless there is a TypeTest.
	ComparedColumn(column string, t schema.Type) string
	// TypeTest is set where ComparedColumn leaves a column bare, to keep its
	// index. The comparison counts only in rows for which this test is true.
	TypeTest(column string, t schema.Type) string
	// ComparedValue writes a literal or placeholder to compare with that. The
	// dialect's placeholders hold no comma.
	ComparedValue(value, column string, t schema.Type) string
	// Unreadable is true where a column is not NULL but cannot be read as t. It
	// is empty if every value can be.
	Unreadable(column string, t schema.Type) string
	// Metric rewrites an aggregate over columns so that a value which cannot be
	// read counts as NULL. It also lists the columns that this applies to, each
	// with the type that it is read as.
	Metric(sql string, columns []schema.Column) (string, []schema.Column)
}

// Comparisons returns the way in which d compares.
func Comparisons(d Dialect) Loose {
	if loose, ok := d.(Loose); ok {
		return loose
	}
	return AsStored{}
}

// AsStored leaves every value as it is.
type AsStored struct{}

// Untyped implements Loose.
func (AsStored) Untyped(schema.Type) bool { return false }

// ComparedColumn implements Loose.
func (AsStored) ComparedColumn(column string, _ schema.Type) string { return column }

// TypeTest implements Loose.
func (AsStored) TypeTest(string, schema.Type) string { return "" }

// ComparedValue implements Loose.
func (AsStored) ComparedValue(value, _ string, _ schema.Type) string { return value }

// Unreadable implements Loose.
func (AsStored) Unreadable(string, schema.Type) string { return "" }

// Metric implements Loose.
func (AsStored) Metric(sql string, _ []schema.Column) (string, []schema.Column) { return sql, nil }
