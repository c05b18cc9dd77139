package reads

import (
	"slices"
	"sort"

	"warehouse-mcp/pkg/internal/sql/nametree"
)

// fromClause is the state of one FROM.
type fromClause struct {
	outer *scope
	// args wait until all items are known.
	args []pendingArgs
}

type pendingArgs struct {
	expr  *nametree.Expr
	scope *scope
}

func (r *resolver) from(source *nametree.Source, outer *scope) visible {
	f, ahead := &fromClause{outer: outer}, &scope{outer: outer}
	all := r.source(source, f, ahead)
	if r.SeesAhead {
		ahead.visible = all
	}
	for _, pending := range f.args {
		r.expr(pending.expr, pending.scope)
	}
	return all
}

// source reads one FROM item. lateral adds those before it to the scope around the FROM.
func (r *resolver) source(source *nametree.Source, f *fromClause, lateral *scope) visible {
	s := f.outer
	if source.Lateral {
		s = lateral
	}
	var inner visible
	var columns []column
	switch {
	case source.IsTable:
		columns = r.table(source, f.outer)
	case source.Query != nil:
		outputs, from := r.query(source.Query, s)
		if columns = r.asTable(outputs, source.Columns); source.KeepsNames {
			inner = from
		}
	case source.Join != nil:
		if inner = r.join(source, f, lateral, s); source.Name == "" {
			return inner
		}
		columns = r.asTable(inner.columns, source.Columns)
	default:
		f.args = append(f.args, pendingArgs{&source.Args, s})
		outputs, aliases := []column{unknownColumns}, source.Columns
		if source.IgnoresSpareNames {
			outputs, aliases = r.withoutSpareNames(outputs, aliases)
		}
		columns = r.asTable(outputs, aliases)
	}
	it := &item{name: r.Key(source.Name), columns: slices.Clip(columns)}
	for i := range columns {
		columns[i].of = it
	}
	r.spend(len(inner.items))
	return visible{items: []*item{it}, formerItems: append(inner.formerItems, inner.items...), columns: it.columns}
}

func (r *resolver) table(source *nametree.Source, s *scope) []column {
	at := sort.Search(len(r.tables), func(i int) bool { return r.tables[i].Span.End > source.Offset })
	if at == len(r.tables) {
		r.giveUp()
		return nil
	}
	table := &r.tables[at]
	if r.reached[at] = true; table.CTE {
		return r.asTable(r.cteColumns(r.Key(table.Path[len(table.Path)-1]), s), source.Columns)
	}
	names := r.columnsOf(table.Path)
	if names == nil || !r.spend(2*copyCost*len(names)) {
		return r.asTable([]column{unknownColumns}, source.Columns)
	}
	columns, origins := make([]column, len(names)), make([]origin, len(names))
	for i, name := range names {
		origins[i] = origin{table: table, name: name}
		columns[i] = column{name: r.Key(name), origin: &origins[i]}
	}
	if len(source.Columns) > 0 {
		return r.asTable(columns, source.Columns)
	}
	return columns
}

// join takes the scope that its ON sees beyond the two sides.
func (r *resolver) join(source *nametree.Source, f *fromClause, lateral, aroundOn *scope) visible {
	j := source.Join
	left := r.source(j.Left, f, lateral)
	right := r.source(j.Right, f, &scope{outer: lateral, visible: left})
	r.spend(len(right.items) + len(right.formerItems))
	both := visible{items: append(left.items, right.items...), formerItems: append(left.formerItems, right.formerItems...)}
	if j.Natural || len(j.Using) > 0 {
		both.columns = r.merge(j, left.columns, right.columns)
	} else {
		both.columns = r.appendColumns(left.columns, right.columns...)
	}
	f.args = append(f.args, pendingArgs{&source.Args, &scope{outer: aroundOn, visible: both}})
	if j.HidesRight {
		return r.leftOnly(left, right)
	}
	return both
}

// leftOnly is what a semi or anti join leaves in sight. DuckDB hides the right side by name, and so a left item of that name too.
func (r *resolver) leftOnly(left, right visible) visible {
	isHidden := func(it *item) bool {
		return it.name != "" && slices.ContainsFunc(right.items, func(other *item) bool { return other.name == it.name })
	}
	if !r.spend(len(left.items)*len(right.items)) || !slices.ContainsFunc(left.items, isHidden) {
		return visible{items: slices.Clip(left.items), formerItems: slices.Clip(left.formerItems), columns: slices.Clip(left.columns)}
	}
	columns := r.inAnyOrder(left.columns)
	for i := range columns {
		columns[i].inDoubt = true
	}
	return visible{formerItems: slices.Concat(left.formerItems, left.items), columns: columns}
}

// merge uses the columns that USING or NATURAL compares, and gives those of the join.
func (r *resolver) merge(j *nametree.Join, left, right []column) []column {
	if !r.spend(copyCost * (len(left) + len(right))) {
		return nil
	}
	var names []string
	for _, name := range j.Using {
		names = append(names, r.Key(name))
	}
	isCertain := true
	if j.Natural {
		names, isCertain = r.sharedNames(left, right)
	}
	var merged []column
	isMerged := map[string]bool{}
	for _, name := range names {
		inLeft, inRight := r.useNamed(left, name), r.useNamed(right, name)
		isCertain = isCertain && inLeft && inRight
		merged, isMerged[name] = append(merged, column{name: name, isMerged: true}), true
	}
	var columns []column
	if r.UsingComesFirst {
		columns = merged
	}
	width := 0
	for i, c := range slices.Concat(left, right) {
		if c.isRepeat || !isMerged[c.name] {
			columns = append(columns, c)
		} else if width++; i < len(left) && !r.UsingComesFirst {
			c.isMerged = true
			columns = append(columns, c)
		}
	}
	if !isCertain || width != 2*len(names) {
		return r.inAnyOrder(columns)
	}
	return columns
}

// sharedNames lists what NATURAL compares. If one side has a column of unknown name, any of the other's may be among them.
func (r *resolver) sharedNames(left, right []column) (names []string, isCertain bool) {
	isCertain = true
	for _, sides := range [][2][]column{{left, right}, {right, left}} {
		for _, c := range sides[0] {
			if c.name == "" || c.inDoubt {
				r.use(c.origin)
				r.useAll(sides[1])
				isCertain = false
			}
		}
	}
	inRight := make(map[string]bool, len(right))
	for _, c := range right {
		inRight[c.name] = true
	}
	for _, c := range left {
		if inRight[c.name] && c.name != "" {
			names, inRight[c.name] = append(names, c.name), false
		}
	}
	return names, isCertain
}
