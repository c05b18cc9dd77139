package masknotice

import "slices"

var joinWords = []string{"inner", "left", "right", "full", "outer", "cross", "natural", "asof", "semi", "anti", "positional"}

// from adds the items of a FROM clause to s.
func (t *tracer) from(ns nodes, s *scope) {
	natural := false
	for _, part := range ns.split(",", "join") {
		item, on, _ := part.trim(joinWords...).cut("on")
		item, using, _ := item.cut("using")
		known := len(s.relations)
		t.fromItem(item.skip("lateral", "only"), s)
		if natural || using != nil {
			s.joinedByName = true
			t.joinByName(s, t.allOutputs(s.relations[:known]), t.allOutputs(s.relations[known:]), using.at(0).inner)
		}
		t.NoteComputed(t.expression(on, s))
		natural = part.find("natural") >= 0
		s.starInDoubt = s.starInDoubt || part.find("semi", "anti") >= 0
	}
}

// joinByName reads USING, or without its list a NATURAL join.
func (t *tracer) joinByName(s *scope, left, right []output, using nodes) {
	listed := map[string]bool{}
	using.names(func(name string) { listed[name] = true })
	found := 0
	for i, column := range right {
		if other, shared := t.lookUp(left, column.name); shared && (using == nil || listed[column.name]) {
			t.noteEquality(other, column.origin)
			// Some engines move the shared column to the front, so all agree only if it is there already.
			s.starInDoubt = s.starInDoubt || left[0].name != column.name || countNamed(left, column.name) != 1+len(s.merged)
			s.merged, found = append(s.merged, len(left)+i), found+1
		}
	}
	s.starInDoubt = s.starInDoubt || found != 1 || len(listed) > 1 || slices.ContainsFunc(slices.Concat(left, right), isUnnamed)
}

func countNamed(outputs []output, name string) (count int) {
	for _, o := range outputs {
		if o.name == name {
			count++
		}
	}
	return count
}

func (t *tracer) fromItem(ns nodes, s *scope) {
	var r relation
	path, rest := ns.path()
	if ns.at(0).isString() {
		path, rest = []string{ns[0].unquoted().text}, ns[1:]
	}
	switch first := ns.at(0); {
	case first.isParens() && first.inner.isQuery():
		r.outputs, rest = t.query(first.inner, s, nil), ns[1:]
	case first.isParens():
		known := len(s.relations)
		t.from(first.inner, s)
		if len(ns) == 1 {
			return
		}
		r.outputs, rest = t.allOutputs(s.relations[known:]), ns[1:]
		if s.starInDoubt || s.joinedByName {
			s.starInDoubt, r.outputs = true, inAnyOrder(r.outputs)
		}
		s.relations = s.relations[:known]
	case first.dataset != "":
		r = relation{first.text, t.dataset(first.dataset)}
	case len(path) != 1 || rest.at(0).isParens() || rest.at(0).is(":"):
		// A table function, or the array in a column.
		t.NoteComputed(t.expression(ns, s))
		t.untraceable = t.untraceable || rest.at(0).is(":")
		s.relations = append(s.relations, relation{outputs: unknownColumns()})
		return
	default:
		r = relation{path[0], t.table(path[0], s)}
	}
	t.untraceable = t.untraceable || rest.find("pivot", "unpivot", "match_recognize", "join") >= 0
	if rest = rest.skip("as"); rest.at(0).isName() && !rest[0].is("not", "indexed", "tablesample") {
		r = relation{rest[0].text, t.renamed(r.outputs, rest.at(1))}
	}
	s.relations = append(s.relations, r)
}

// table gives the columns of a CTE, or of a dataset that no facts have marked.
func (t *tracer) table(name string, s *scope) []output {
	if c := s.cte(name); c != nil {
		c.isRead = true
		return c.outputs
	}
	// Some engines let a CTE read a later one.
	outputs := t.dataset(name)
	t.untraceable = t.untraceable || outputs == nil
	t.sourcesLost = t.sourcesLost || t.Facts != nil
	return outputs
}

func (s *scope) cte(name string) *cte {
	for ; s != nil; s = s.outer {
		if c := s.ctes[name]; c != nil {
			return c
		}
	}
	return nil
}
