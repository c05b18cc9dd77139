package dialect

import "warehouse-mcp/pkg/internal/sql/schema"

// Typing compares and sums the values of an engine whose columns hold any value
// in any spelling, so that a plain comparison or sum may be wrong.
type Typing interface {
	// Untyped reports whether t says nothing of a column's values. Such a type
	// has the kind Text, until a comparison gives it the other side's.
	Untyped(t schema.Type) bool
	// ComparedColumn writes a column for a comparison as t. It is NULL where
	// the column holds what cannot be read as t, unless there is a TypeTest.
	ComparedColumn(column string, t schema.Type) string
	// TypeTest is set where ComparedColumn leaves a column bare, to keep its
	// index. The comparison counts only in rows for which this test is true.
	// NULL passes it, since a condition can hold in spite of one: 3 IN (NULL, 3).
	TypeTest(column string, t schema.Type) string
	// ComparedValue writes a literal or placeholder to compare with that.
	// known is what it stands for, or nil if that differs from key to key.
	ComparedValue(value string, known *schema.Value, column string, t schema.Type) string
	// Unreadable is true where a column is not NULL but cannot be read as t. It
	// is empty if every value can be.
	Unreadable(column string, t schema.Type) string
	// TextAsTime writes an expression of kind, Date or Timestamp, for a column of text
	// that spells times. It is empty on an engine where other text would fail the query.
	TextAsTime(column string, kind schema.Kind) string
	// Metric rewrites an aggregate over columns so that a value which cannot be
	// read counts as NULL. It also lists the columns that this applies to, each
	// with the type that it is read as.
	Metric(sql string, columns []schema.Column) (string, []schema.Column)
}

// TypingOf returns d's Typing, or StaticTyping if it has none.
func TypingOf(d Dialect) Typing {
	if typing := d.Traits().Typing; typing != nil {
		return typing
	}
	return StaticTyping{}
}

// StaticTyping is for an engine whose columns hold only values of their types. It leaves every value as it is.
type StaticTyping struct{}

// Untyped implements Typing.
func (StaticTyping) Untyped(schema.Type) bool { return false }

// ComparedColumn implements Typing.
func (StaticTyping) ComparedColumn(column string, _ schema.Type) string { return column }

// TypeTest implements Typing.
func (StaticTyping) TypeTest(string, schema.Type) string { return "" }

// ComparedValue implements Typing.
func (StaticTyping) ComparedValue(value string, _ *schema.Value, _ string, _ schema.Type) string {
	return value
}

// Unreadable implements Typing.
func (StaticTyping) Unreadable(string, schema.Type) string { return "" }

// TextAsTime implements Typing.
func (StaticTyping) TextAsTime(string, schema.Kind) string { return "" }

// Metric implements Typing.
func (StaticTyping) Metric(sql string, _ []schema.Column) (string, []schema.Column) { return sql, nil }
