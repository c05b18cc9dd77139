package masked

import "slices"

// output is a column of a table or query.
type output struct {
	name string
	// origin is the masked column whose values it passes on, or nil.
	origin *Column
}

// relation is an item of a FROM clause.
type relation struct {
	alias   string
	outputs []output
}

// scope holds what names mean in one SELECT or WITH.
type scope struct {
	outer     *scope
	ctes      map[string][]output
	relations []relation
	// selected holds the select list so far, whose aliases some engines let other clauses use.
	selected []output
	// merged is set by a join on like-named columns, after which engines count positions differently.
	merged bool
}

// stronger picks the origin to report where two flow together.
func stronger(a, b *Column) *Column {
	if a == nil || b != nil && b.Mask > a.Mask {
		return b
	}
	return a
}

func (t *tracer) named(outputs []output, name string) (origin *Column, found bool) {
	if !t.spend(len(outputs)) {
		return nil, false
	}
	for _, o := range outputs {
		if o.name == name {
			origin, found = stronger(origin, o.origin), true
		}
	}
	return origin, found
}

// resolve gives the masked column that a path means. A whole row counts as a masked column in it.
func (t *tracer) resolve(s *scope, path []string) *Column {
	for ; s != nil && t.spend(1+len(s.relations)); s = s.outer {
		table := slices.IndexFunc(s.relations, func(r relation) bool { return r.alias == path[0] })
		if table >= 0 && len(path) > 1 && path[1] != "*" {
			origin, _ := t.named(s.relations[table].outputs, path[1])
			return origin
		}
		if origin, found := t.named(t.star(s.relations), path[0]); found {
			return origin
		}
		if origin, found := t.named(s.selected, path[0]); found {
			return origin
		}
		if table >= 0 {
			return anyOrigin(s.relations[table].outputs)
		}
	}
	return nil
}

func anyOrigin(outputs []output) (origin *Column) {
	for _, o := range outputs {
		origin = stronger(origin, o.origin)
	}
	return origin
}

func (t *tracer) star(relations []relation) (outputs []output) {
	for _, r := range relations {
		if t.spend(1 + len(r.outputs)) {
			outputs = append(outputs, r.outputs...)
		}
	}
	return outputs
}

// renamed applies a list of column names, as in "AS t(a, b)".
func (t *tracer) renamed(outputs []output, list node) []output {
	if !list.isParens() || !t.spend(len(outputs)) {
		return outputs
	}
	outputs = slices.Clone(outputs)
	for i, name := range list.inner.split(",") {
		if i < len(outputs) {
			outputs[i].name = name[0].text
		}
	}
	return outputs
}
