package reads

import "warehouse-mcp/pkg/internal/sql/nametree"

// star gives the columns that a star stands for. It uses only those that it renames, or whose fate it cannot tell.
func (r *resolver) star(star *nametree.Star, s *scope) []column {
	columns := r.starColumns(star.Of, s)
	if len(star.Except)+len(star.Replace)+len(star.Rename) == 0 && star.Matches == nil {
		return columns
	}
	m := &modifiedStar{resolver: r, columns: r.appendColumns(nil, columns...)}
	isDropped, newNames := map[int]bool{}, map[int]string{}
	for _, named := range star.Except {
		for _, at := range m.find(named) {
			isDropped[at] = true
		}
	}
	for i := range star.Replace {
		r.expr(&star.Replace[i].Expr, s)
		if places := m.find(nametree.Column{Name: star.Replace[i].Name}); len(places) == 1 {
			m.columns[places[0]].origin = nil
		} else {
			m.inDoubt = true
		}
	}
	for _, rename := range star.Rename {
		for _, at := range m.find(rename.Column) {
			newNames[at] = r.Key(rename.To)
		}
	}
	columns = nil
	for at, c := range m.columns {
		if name, isRenamed := newNames[at]; isRenamed {
			r.use(c.origin)
			c.name, c.isAliased = name, true
		}
		if !isDropped[at] && (star.Matches == nil || !c.isSpelled() || star.Matches(c.origin.name)) {
			columns = append(columns, c)
		}
	}
	if m.inDoubt || star.Matches != nil {
		return r.inAnyOrder(columns)
	}
	return columns
}

// modifiedStar is a star with EXCEPT, REPLACE or RENAME.
type modifiedStar struct {
	*resolver
	columns []column
	// inDoubt is set once it is not known which columns those mean.
	inDoubt bool
}

// find gives the places of the columns that certainly have a name. It uses those that only may.
func (m *modifiedStar) find(named nametree.Column) (places []int) {
	name, table := m.Key(named.Name), m.Key(named.Table)
	for i := 0; i < len(m.columns) && m.spend(1); i++ {
		c := &m.columns[i]
		tableInDoubt := table != "" && (c.isMerged || c.of == nil || c.of.name == "")
		switch {
		case !c.mayBe(name):
		case tableInDoubt || !c.isCertainly(name):
			m.use(c.origin)
			c.inDoubt, m.inDoubt = true, true
		case table == "" || table == c.of.name:
			places = append(places, i)
		}
	}
	m.inDoubt = m.inDoubt || places == nil
	return places
}

// isSpelled reports whether the column has the very name of its origin.
func (c column) isSpelled() bool {
	return c.origin != nil && c.origin.table != nil && !c.isAliased && !c.inDoubt
}

// starColumns gives the columns of * or of t.*. If t is anything but one of this SELECT's FROM items, all of it is used.
func (r *resolver) starColumns(of []string, s *scope) (columns []column) {
	if of == nil {
		return s.columns
	}
	if len(of) == 1 {
		isCertain := r.eachItem(r.Key(of[0]), s, func(it *item, isCertain bool) {
			if isCertain {
				columns = r.appendColumns(columns, it.columns...)
			} else {
				r.useAll(it.columns)
				columns = append(columns, unknownColumns)
			}
		})
		if isCertain {
			return columns
		}
		r.useNearestRow(r.Key(of[0]), s.outer)
	}
	if r.DotReadsFields {
		r.name(&nametree.Name{Path: of}, s)
	}
	return []column{unknownColumns}
}
