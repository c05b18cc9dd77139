package schema

// Surveyed is a table or view with all that its engine's catalog says of it.
type Surveyed struct {
	Table
	Comment string
	// ColumnComments is keyed by the columns' exact names.
	ColumnComments map[string]string
	PrimaryKey     []string
	ForeignKeys    []ForeignKey
}

// ForeignKey leads from Columns to the References, in the same order, of the
// table whose Path is Table.
type ForeignKey struct {
	Columns    []string
	Table      []string
	References []string
}
