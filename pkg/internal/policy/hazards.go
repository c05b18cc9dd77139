package policy

import (
	"maps"
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/policy/masked"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// derive learns, for an engine with no barrier, how a relation gets its rows and which of its fields can fail.
func (b *binding) derive(r *relation) {
	engine := b.dialect.Traits().HazardFinder
	if engine == nil {
		return
	}
	tables := func(path []string) *schema.Table {
		if at := slices.IndexFunc(r.tables, func(t *schema.Table) bool { return slices.Equal(t.Path, path) }); at >= 0 {
			return r.tables[at]
		}
		return nil
	}
	source := engine.Derive("SELECT * FROM "+r.from, tables)
	r.derivation, r.canFail = source.Derivation, map[string]bool{}
	for _, f := range r.physical {
		r.canFail[f.sql] = source.CanFail(b.dialect.ColumnKey(f.Name))
	}
	for name := range r.computed {
		if f, found := r.fields[name]; found {
			r.canFail[f.sql] = engine.Derive(selectKeyword+f.sql+" AS computed FROM "+r.from, tables).CanFail("computed")
		}
	}
}

// exposeUnfenced describes a view to the proof of an engine with no barrier. The
// proof takes each column for one that cannot fail, so those that can are guarded.
func (b *binding) exposeUnfenced(v *View, r *relation, role *config.Role) {
	if b.dialect.Traits().HazardFinder == nil {
		return
	}
	input := &v.Exposure.Input
	switch {
	case !v.Filtered && r.derivation.KeepsAllRows:
		input.Hiding, v.HidesRows = dialect.HidesNothing, false
	case !v.Filtered || r.derivation.SingleScan && !v.Exposure.JoinsToFilter:
		input.Hiding = dialect.HidesInScan
	}
	var collation string
	for _, f := range r.physical {
		collation = max(collation, f.Collation)
	}
	for i, column := range v.Schema {
		declared, raw := v.Column(column.Name), r.fields[column.Name]
		if column.Collation = raw.Collation; declared.SQL.Text != "" {
			column.Collation = collation
		}
		input.Columns = append(input.Columns, column)
		varies := slices.Contains([]schema.Kind{schema.Text, schema.Bytes, schema.Other}, raw.Type.Kind)
		v.outputs[i].hidesLength = varies && v.outputs[i].mask != masked.None
	}
	v.outputs = v.Guarded(func(name string) bool {
		return r.canFail[r.fields[name].sql] || !role.PIIClearance && r.mentionsFailing(v.Column(name).PIIWhen.Text)
	}).outputs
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

// Guarded returns the view with the chosen columns NULL in each row that the
// filter hides. An expression then meets no hidden value of theirs, wherever the
// planner moves it. No visible row changes.
func (v *View) Guarded(chosen func(column string) bool) *View {
	if v.filter == nil {
		return v
	}
	guarded := *v
	guarded.outputs = slices.Clone(v.outputs)
	for i, o := range v.outputs {
		if chosen(o.name) {
			guarded.outputs[i].sql = func(b *Binder) string {
				return "CASE WHEN " + v.filter.sqlOr(b, "1 = 0") + " THEN " + o.sql(b) + " END"
			}
		}
	}
	return &guarded
}

// HidesSizes reports whether the bytes that are scanned for the view tell of hidden rows, or of masked values' lengths.
func (v *View) HidesSizes() bool {
	return v.HidesRows || slices.ContainsFunc(v.outputs, func(o output) bool { return o.hidesLength })
}
