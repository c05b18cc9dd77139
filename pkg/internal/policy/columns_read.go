package policy

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/reads"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// ColumnsRead lists each dataset.column that a query may read raw, and masked, for the audit log.
type ColumnsRead struct{ Raw, Masked []string }

// Sorted gives the lists in order, without repeats.
func (c ColumnsRead) Sorted() ColumnsRead {
	return ColumnsRead{Raw: sortedSet(c.Raw), Masked: sortedSet(c.Masked)}
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Clip(slices.Compact(names))
}

// OutputNames lists the columns of the view's SQL, internal ones too.
func (v *View) OutputNames() []string {
	names := make([]string, len(v.outputs))
	for i, o := range v.outputs {
		names[i] = o.name
	}
	return names
}

// AddRowReads adds what any query on the view reads: the columns that a summary's rows are made of.
func (v *View) AddRowReads(read *ColumnsRead) {
	if v.summary == nil {
		return
	}
	for _, name := range append(slices.Clone(v.Summary.By), v.Summary.Person) {
		read.Masked = append(read.Masked, v.summary.source.withInputs(name)...)
	}
}

// AddRead adds what a query reads through one of OutputNames.
func (v *View) AddRead(read *ColumnsRead, name string) {
	if at := slices.IndexFunc(v.internal, func(o output) bool { return o.name == name }); at >= 0 {
		if name = v.internal[at].standsFor; v.internal[at].isLookup {
			v.AddLookup(read, name)
			return
		}
	}
	if name == "" { // a view that is narrowed to no column has one of its own
		return
	}
	p, names := v.Protection(name), v.withInputs(name)
	if p.Mask == Clear {
		read.Raw = append(read.Raw, names...)
	}
	if !p.IsRaw() {
		read.Masked = append(read.Masked, names...)
	}
	if v.summary != nil && slices.ContainsFunc(v.Summary.Means, func(mean config.Mean) bool { return mean.Column == name }) {
		read.Masked = append(read.Masked, v.summary.source.withInputs(name)...)
	}
}

// AddLookup adds a column whose raw values a query compares.
func (v *View) AddLookup(read *ColumnsRead, column string) {
	read.Raw = append(read.Raw, v.withInputs(column)...)
}

func (v *View) withInputs(column string) []string {
	return append([]string{v.Name + "." + column}, v.inputs[column]...)
}

func (r *relation) withInputs(column string) []string {
	return append([]string{r.Name + "." + column}, r.inputs[column]...)
}

// inputsOf lists each dataset.column that a computed column reads. Unlike snippet.inputs it follows
// scopes, and has the columns that the dataset's table has but the configuration leaves out.
func (b *binding) inputsOf(r *relation, computed *snippet) (names []string) {
	columnsOf := func(path []string) []schema.Column {
		if table := b.tables[b.quotePath(path)]; table != nil {
			return table.Columns
		}
		return nil
	}
	namesOf := func(path []string) (names []string) {
		if path[0] == rowStandIn {
			return fieldNames(r.physical)
		}
		for _, column := range columnsOf(path) {
			names = append(names, column.Name)
		}
		return names
	}
	statement, err := b.guard.Parse(computed.sql, func(name string) []schema.Column {
		return columnsOf(strings.Split(name, dialect.PathSeparator))
	})
	var found []reads.Read
	ok := err == nil
	if ok {
		found, ok = reads.Find(statement, namesOf)
	}
	if !ok {
		for _, in := range computed.inputs {
			names = append(names, in.dataset+"."+in.column.Name)
		}
	}
	for _, read := range found {
		for _, d := range b.datasetsOver(r, read.Path) {
			names = append(names, d.Name+"."+d.spelling(read.Column, namesOf(read.Path)))
		}
	}
	return sortedSet(names)
}

// datasetsOver finds the datasets whose table a computed column of r names. For its own table that is only its own.
func (b *binding) datasetsOver(r *relation, path []string) (datasets []*dataset) {
	table := b.tables[b.quotePath(path)]
	isOver := func(d *dataset) bool {
		if d.Table == nil || d.Connection != r.Connection {
			return false
		}
		own := b.tables[b.quotePath(d.Table)]
		return own != nil && slices.Equal(own.Path, table.Path)
	}
	if path[0] == rowStandIn || isOver(r.dataset) {
		return []*dataset{r.dataset}
	}
	for _, d := range b.policy.datasets {
		if isOver(d) {
			datasets = append(datasets, d)
		}
	}
	return datasets
}

// spelling gives the name of a column of the dataset's source as the configuration has it, if it does.
// A table may have both Pay and pay, so a name among its columns stands for no other.
func (d *dataset) spelling(column string, tableColumns []string) string {
	if d.declares(column) {
		return column
	}
	isIt := func(c config.Column) bool {
		return strings.EqualFold(c.Name, column) && !slices.Contains(tableColumns, c.Name)
	}
	if at := slices.IndexFunc(d.Columns, isIt); at >= 0 {
		return d.Columns[at].Name
	}
	return column
}
