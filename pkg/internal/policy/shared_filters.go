package policy

import (
	"reflect"
	"slices"

	"warehouse-mcp/pkg/config"
)

// Where each tenant has a role, a dataset has many filters that differ only in their literals. Kept compiled, each
// would take two kilobytes. So all but the first are compiled again for each query, which takes microseconds.

// shareShape has a whole draft served without its compiled filter, if the dataset has an earlier one of its shape.
func (v *viewBuilder) shareShape(draft *draftView, shape filterKey) {
	first := v.firstOfShape[shape]
	if first == nil {
		v.firstOfShape[shape] = draft
		return
	}
	// A packed list of literals is known by its address, which each compilation would change.
	hasLiteralList := slices.ContainsFunc(draft.filter.lists, func(list valueList) bool { return list.literals != nil })
	if hasLiteralList || !reflect.DeepEqual(factsOf(draft.filter), factsOf(first.filter)) || !sharesOutputs(first, shape.unfiltered) {
		return
	}
	if first.forShape == nil {
		first.forShape = &roleView{of: v.recompiling(first.View), needs: first.served.needs}
	}
	draft.served = first.forShape
}

// factsOf is all of a predicate but its SQL and its place.
func factsOf(p *predicate) predicate {
	facts := *p
	facts.write, facts.at = nil, config.Position{}
	return facts
}

// sharesOutputs is false of a view whose columns hold its filter too, as after NullInHiddenRows.
func sharesOutputs(filtered, unfiltered *draftView) bool {
	return &filtered.outputs[0] == &unfiltered.outputs[0]
}

// recompiling gives a role the model view with the role's own filter.
func (v *viewBuilder) recompiling(model *View) func(*config.Role) *View {
	r := v.relation.rows()
	compiler := &binding{dialect: v.binding.dialect, conditions: v.binding.conditions, relations: v.bound.reads}
	return func(role *config.Role) *View {
		view, filter := *model, factsOf(model.filter)
		filter.write = func(params *Parameters) string {
			own, _ := compiler.compile(r, role, role.RowFilters[r.Name], whereTrue) // it has compiled before, from the same relations
			return own.write(params)
		}
		view.filter = &filter
		return &view
	}
}
