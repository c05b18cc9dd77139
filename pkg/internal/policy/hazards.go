package policy

import (
	"maps"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// findFailingFields learns, for an engine with no barrier, how a relation gets its rows and which of its fields can fail.
func (b *binding) findFailingFields(r *relation) {
	finder := b.dialect.Traits().HazardFinder
	if finder == nil {
		return
	}
	tables := func(path []string) *schema.Table {
		if at := slices.IndexFunc(r.tables, func(t *schema.Table) bool { return slices.Equal(t.Path, path) }); at >= 0 {
			return r.tables[at]
		}
		return nil
	}
	source := finder.Derive("SELECT * FROM "+r.from, tables)
	r.derivation, r.canFail = source.Derivation, map[string]bool{}
	for _, f := range r.physical {
		r.canFail[f.sql] = source.CanFail(b.dialect.ColumnKey(f.Name))
	}
	for name := range r.computed {
		if f, found := r.fields[name]; found {
			r.canFail[f.sql] = finder.Derive(selectKeyword+f.sql+" AS computed FROM "+r.from, tables).CanFail("computed")
		}
	}
}

// exposeToHazardFinder describes a view, apart from its filter, on an engine with no barrier.
func (b *binding) exposeToHazardFinder(v *View, r *relation) {
	if b.dialect.Traits().HazardFinder == nil {
		return
	}
	input := &v.Exposure.HazardInput
	switch {
	case r.summary != nil: // it leaves rows out after its last grouping
	case !v.HidesRows:
		input.Hiding = dialect.HidesNothing
	case !v.Filtered:
		input.Hiding = dialect.HidesInScan
	}
	// A computed column may carry the collation of any column that it reads.
	var collation string
	for _, f := range r.physical {
		collation = max(collation, f.Collation)
	}
	for i, column := range v.Schema {
		declared, raw := v.Column(column.Name), r.fields[column.Name]
		column.Collation = raw.Collation
		if declared.SQL.Text != "" {
			column.Collation = collation
		}
		input.Columns = append(input.Columns, column)
		lengthVaries := slices.Contains([]schema.Kind{schema.Text, schema.Bytes, schema.Other}, raw.Type.Kind)
		v.outputs[i].hidesLength = lengthVaries && v.outputs[i].masked || v.Protection(column.Name).Mask == Blank
	}
}

// exposeFilterToHazardFinder completes that. The finder assumes that reading
// a column cannot fail, so those that can are NULL in hidden rows.
func (b *binding) exposeFilterToHazardFinder(v *View, r *relation) {
	if b.dialect.Traits().HazardFinder == nil {
		return
	}
	if r.derivation.SingleScan && !v.Exposure.FilterHasSubquery {
		v.Exposure.HazardInput.Hiding = dialect.HidesInScan
	}
	canFail := func(name string) bool {
		p := v.Protection(name)
		return r.canFail[r.fields[name].sql] || p.IsConditional() && r.mentionsFailing(p.PseudonymWhen.Text)
	}
	if slices.ContainsFunc(v.outputs, func(o output) bool { return canFail(o.name) }) {
		v.outputs = v.NullInHiddenRows(canFail).outputs
	}
}

// mentionsFailing reports whether a condition may read a field that can fail.
func (r *relation) mentionsFailing(condition string) bool {
	condition = strings.ToLower(condition)
	for _, f := range slices.AppendSeq(slices.Clone(r.physical), maps.Values(r.fields)) {
		if r.canFail[f.sql] && strings.Contains(condition, strings.ToLower(f.Name)) {
			return true
		}
	}
	return false
}

// NullInHiddenRows returns the view with each chosen column written as
// CASE WHEN <row filter> THEN column END. An expression then meets no hidden value
// of theirs, wherever the planner moves it. No visible row changes.
func (v *View) NullInHiddenRows(chosen func(column string) bool) *View {
	if v.filter == nil || v.summary != nil {
		return v
	}
	guarded := *v
	guarded.outputs = slices.Clone(v.outputs)
	for i, o := range v.outputs {
		if chosen(o.name) {
			guarded.outputs[i].sql = func(params *Parameters) string {
				return "CASE WHEN " + v.filter.sql(params) + " THEN " + o.sql(params) + " END"
			}
		}
	}
	return &guarded
}

// HidesSizes reports whether the bytes that are scanned for the view tell of hidden rows, or of masked values' lengths.
func (v *View) HidesSizes() bool {
	return v.HidesRows || slices.ContainsFunc(v.outputs, func(o output) bool { return o.hidesLength })
}
