package policy

import (
	"maps"
	"slices"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// scans lists the FROM items of the dataset's sql that read data files.
func (d *dataset) scans() [][]string {
	optimizer := d.dialect.Traits().Optimizer
	if d.source == nil || optimizer == nil || optimizer.Definitions == nil || optimizer.Definitions.Scans == nil {
		return nil
	}
	return optimizer.Definitions.Scans(d.source.sql)
}

// derive learns how a dataset's sql gets its rows, and returns its columns with what was found of them.
func (b *binding) derive(r *relation, columns []schema.Column) []schema.Column {
	r.derivation, columns = barrier.Derive(b.dialect, barrier.Definition{
		SQL: r.source.sql, Columns: columns, Tables: func(path []string) *schema.Table { return b.tables[b.quotePath(path)] },
	})
	// A new file can change a column's type, so each call checks those too.
	for _, path := range r.scans() {
		if scan := b.tables[b.quotePath(path)]; scan != nil && r.derivation.AdmitsPredicates {
			r.tables = append(r.tables, scan)
		}
	}
	return columns
}

// hidesOwnRows reports whether the source may leave out rows that are a secret.
func (r *relation) hidesOwnRows() bool {
	return r.summary != nil || !r.isTable && !r.derivation.KeepsAllRows && !r.ExcludedRowsPublic
}

// hasStoredColumns reports whether the source's columns that are not Virtual are as safe to compare as stored ones.
func (r *relation) hasStoredColumns() bool { return r.isTable || r.derivation.AdmitsPredicates }

// pushdown is how far a caller's predicates that cannot fail may go into a view.
type pushdown uint8

const (
	noPushdown pushdown = iota
	// copyInside keeps the barrier, and lets predicates be copied inside it.
	copyInside
	// asForTable also lets the barrier be left out.
	asForTable
)

// pushdownUnder allows for a row filter, which may be nil. A predicate chooses the rows that the source's expressions meet,
// so those that can fail must run after the filter. computes says when they do.
func (r *relation) pushdownUnder(filter *predicate, computes schema.Stage) pushdown {
	switch filtered := filter != nil; {
	case r.isTable:
		return asForTable
	case !r.derivation.AdmitsPredicates || filtered && filter.mayFail:
		return noPushdown
	case computes >= schema.ComputesAfterJoins:
		return asForTable
	case filtered && (computes == schema.ComputesFirst || r.mayWait(filter)):
		return noPushdown
	case computes == schema.ComputesAfterPredicates && !filtered && !r.hidesOwnRows():
		return asForTable
	}
	// Without the barrier, a caller's outer join could keep the filter above those expressions.
	return copyInside
}

// mayWait reports whether a filter may stay above a select list, for any key: it has a subquery, or a conversion that is not pushed down.
func (r *relation) mayWait(filter *predicate) bool {
	const many = 1 << 20
	if filter.converts && !r.dialect.Traits().Optimizer.Definitions.PushesConversions {
		return true
	}
	return filter.readsDataset || slices.ContainsFunc(filter.lists, func(list valueList) bool {
		packed := r.dialect.PackList(list.t, many, many)
		return packed != nil && packed.IsSubquery
	})
}

// noteRead marks a condition that reads what can fail: a field, or the predicates of a view that is not known to be safe.
func (p *predicate) noteRead(r *relation, f field, isSubquery bool) {
	p.zoned, p.readsDataset = p.zoned || f.Type.Zoned, p.readsDataset || isSubquery
	p.mayFail = p.mayFail || f.computed || f.Virtual ||
		isSubquery && !r.isTable && (!r.derivation.AdmitsPredicates || r.derivation.Computes == schema.ComputesFirst)
}

// noteOperand marks a condition in which a column may have to be converted.
func (p *predicate) noteOperand(operand, anchor schema.Type) {
	p.converts = p.converts || barrier.MayConvert(operand, anchor)
}

// sourceExposure is the part of a View that is about a source which is not a table.
type sourceExposure struct {
	// Obstacle tells the operator why no predicate gets into the view's barrier. It follows "since", and is empty if one does.
	Obstacle string
	// ifOnlyStored, if set, holds the Exposure.Columns for a query that reads nothing that can fail, which is then not computed.
	// The view is then as good as a table. They are keyed by columnKey.
	ifOnlyStored map[string]barrier.Column
	columnKey    func(string) string
}

// limitPushdown takes from a view's exposure what its source does not allow under its filter.
func (v *View) limitPushdown(r *relation) {
	allowed := r.pushdownUnder(v.filter, r.derivation.Computes)
	v.Exposure.IsPlainTable, v.sourceExposure = allowed == asForTable, sourceExposure{}
	if r.isTable || r.summary != nil {
		return
	}
	v.Exposure.SourceDropsLate = v.HidesRows && !r.derivation.SingleScan
	// A lookup is added to the view after the decision for it has been made.
	looksUpComputed := slices.ContainsFunc(slices.Collect(maps.Values(v.lookups)), func(l Lookup) bool { return l.exposure.Computed })
	if r.derivation.Computes == schema.ComputesAfterPredicates && !looksUpComputed &&
		r.pushdownUnder(v.filter, schema.NothingFails) == asForTable {
		v.ifOnlyStored, v.columnKey = v.Exposure.Columns, r.dialect.ColumnKey
	}
	switch {
	case allowed > noPushdown || !v.HidesRows:
	case !r.derivation.AdmitsPredicates:
		v.Obstacle = r.derivation.Obstacle
	case v.filter.mayFail:
		v.Obstacle = "its row filter reads something that can fail"
		v.exposeNoStoredColumn()
	default:
		v.Obstacle = "it may compute something that can fail before its row filter runs"
		v.exposeNoStoredColumn()
	}
}

func (v *View) exposeNoStoredColumn() {
	v.Exposure.Columns, v.lookups = maps.Clone(v.Exposure.Columns), maps.Clone(v.lookups)
	for key, column := range v.Exposure.Columns {
		column.StoredSQL = ""
		v.Exposure.Columns[key] = column
	}
	for name, l := range v.lookups {
		l.exposure.StoredSQL = ""
		v.lookups[name] = l
	}
}

// exposeNarrowed is for a view that has only the outputs that a query may read.
func (v *View) exposeNarrowed() {
	mayFail := func(o output) bool {
		column, known := v.ifOnlyStored[v.columnKey(o.name)]
		return o.name != "" && (!known || column.Computed)
	}
	if v.ifOnlyStored != nil && !slices.ContainsFunc(v.outputs, mayFail) {
		v.Exposure.Columns, v.Exposure.IsPlainTable = v.ifOnlyStored, true
	}
}

// NeedlessSettings notes each excluded_rows_public on a plain table. That is no mistake, since a view may be rebuilt as a table.
func (c *Catalog) NeedlessSettings() (notes config.Problems) {
	for name, d := range c.datasets {
		if r := d.reads[name]; r != nil && r.isTable && r.ExcludedRowsPublic {
			const needless = "dataset %s: excluded_rows_public does nothing, since a plain table leaves out no row; take it out"
			notes = append(notes, problem(r.At, needless, name)...)
		}
	}
	return sorted(notes)
}
