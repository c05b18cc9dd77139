package masknotice

import "slices"

// output is a column of a table or query.
type output struct {
	name string
	// origin is the masked column whose values it holds unchanged, or nil.
	origin *Column
	// sources takes in every column that its values are computed from.
	sources Sources
	// mayMove is set where engines differ in its position.
	mayMove bool
}

// relation is an item of a FROM clause.
type relation struct {
	alias   string
	outputs []output
}

// cte is a query that a WITH names.
type cte struct {
	outputs []output
	isRead  bool
}

// scope holds what names mean in one SELECT or WITH.
type scope struct {
	outer     *scope
	ctes      map[string]*cte
	relations []relation
	// selected holds the select list so far, whose aliases some engines let other clauses use.
	selected []output
	// joinedByName is set by USING or NATURAL, after which engines order the columns of * differently.
	joinedByName bool
	// merged holds the positions, among the relations' columns, of those that USING or NATURAL makes one with the first.
	merged []int
	// starInDoubt is set by a join by any other name, and by a SEMI or ANTI join, whose right side * leaves out.
	starInDoubt bool
}

// strongerMask picks the origin to report for a value that may come from either, as in coalesce(a, b).
func strongerMask(a, b *Column) *Column {
	if a == nil || b != nil && b.Distortion > a.Distortion {
		return b
	}
	return a
}

// lookUp finds the outputs of a name, and adds their sources to those of the expression under way.
func (t *tracer) lookUp(outputs []output, name string) (origin *Column, found bool) {
	if !t.withinBudget(len(outputs)) {
		return nil, false
	}
	for _, o := range outputs {
		if o.name == name {
			origin, found = strongerMask(origin, o.origin), true
			t.sources |= o.sources
		}
	}
	return origin, found
}

// resolve gives the masked column that a name such as s.salary means, or nil.
// A table's name means its whole row, which is as masked as any column in it.
// A name that means nothing known adds ifUnknown to the sources.
func (t *tracer) resolve(s *scope, path []string, ifUnknown Sources) *Column {
	for ; s != nil && t.withinBudget(1+len(s.relations)); s = s.outer {
		table := slices.IndexFunc(s.relations, func(r relation) bool { return r.alias == path[0] })
		if table >= 0 && len(path) > 1 && path[1] != "*" {
			origin, found := t.lookUp(s.relations[table].outputs, path[1])
			if !found {
				t.sources |= Unknown
			}
			return origin
		}
		outputs := t.allOutputs(s.relations)
		if origin, found := t.lookUp(outputs, path[0]); found {
			return origin
		}
		if ifUnknown != 0 {
			t.sources |= sourcesOf(outputs, isUnnamed) // the engine may have given one of them this name
		}
		if origin, found := t.lookUp(s.selected, path[0]); found {
			return origin
		}
		if table >= 0 {
			t.sources |= sourcesOf(s.relations[table].outputs, anyOutput)
			return strongestOrigin(s.relations[table].outputs)
		}
	}
	t.sources |= ifUnknown
	return nil
}

func strongestOrigin(outputs []output) (origin *Column) {
	for _, o := range outputs {
		origin = strongerMask(origin, o.origin)
	}
	return origin
}

func (t *tracer) allOutputs(relations []relation) (outputs []output) {
	for _, r := range relations {
		if t.withinBudget(1 + len(r.outputs)) {
			outputs = append(outputs, r.outputs...)
		}
	}
	return outputs
}

// renamed applies a list of column names, as in "AS t(a, b)".
func (t *tracer) renamed(outputs []output, list node) []output {
	if !list.isParens() || !t.withinBudget(len(outputs)) {
		return outputs
	}
	t.sourcesLost = t.sourcesLost || !isInOrder(outputs)
	outputs = slices.Clone(outputs)
	for i, name := range list.inner.split(",") {
		if i < len(outputs) {
			outputs[i].name = name[0].text
		}
	}
	return outputs
}
