package reads

import (
	"strings"

	"warehouse-mcp/pkg/internal/sql/nametree"
)

// item is a FROM item that a qualifier can name.
type item struct {
	name    string
	columns []column
}

// visible is what some FROM items let expressions name.
type visible struct {
	items []*item
	// formerItems are inside an aliased join or before a pipe operator, where only some engines can still name them.
	formerItems []*item
	// columns are those of a bare name and of *.
	columns []column
}

// scope is a link in the chain of what an expression can see, innermost first.
type scope struct {
	outer *scope
	visible
	outputs []column
	// isSetOperation is set for the ORDER BY of one, which may name an output as any branch does.
	isSetOperation bool
	// passesOn is set if a name that it has may yet mean an outer column.
	passesOn bool
	ctes     map[string]*cte
	// body is set where a CTE's query starts.
	body *cte
}

func (r *resolver) expr(e *nametree.Expr, s *scope) {
	for i := range e.Names {
		r.name(&e.Names[i], s)
	}
	for _, star := range e.Stars {
		r.useAll(r.star(star, s))
	}
	for _, n := range e.Positions {
		r.position(n, s)
	}
	for _, q := range e.Subqueries {
		outputs, _ := r.query(q, s)
		r.useAll(outputs)
	}
	for _, q := range e.Exists {
		r.query(q, s)
	}
}

// name uses what a reference means in the nearest scope that certainly has it, and what it may mean on the way there.
func (r *resolver) name(n *nametree.Name, s *scope) {
	first, aliases := r.Key(n.Path[0]), n.Aliases
	for at := s; at != nil && r.spend(1); at = at.outer {
		if at.body != nil && r.CTEsBindWhereUsed {
			at.body.outerNames[n] = true
		}
		var found bool
		switch {
		case at.isSetOperation:
			if found = len(n.Path) == 1 && r.useNamed(at.outputs, first); !found {
				r.useAll(at.outputs)
			}
			found = found && aliases != nametree.NoAliases
		case len(n.Path) == 1 && aliases == nametree.AliasesFirst && r.useNamed(at.outputs, first):
			return
		case len(n.Path) == 1:
			found = r.bareName(first, aliases, at)
		default:
			found = r.dottedName(first, n, at)
		}
		if found && !at.passesOn {
			return
		}
		aliases = nametree.NoAliases
	}
	if len(n.Path) == 1 && r.Rows == nametree.RowsAfterAllColumns {
		r.useNearestRow(first, s)
	}
}

func (r *resolver) bareName(name string, aliases nametree.Aliases, s *scope) (found bool) {
	return r.Rows == nametree.RowsBeforeColumns && r.useRow(name, s) ||
		r.useNamed(s.columns, name) ||
		r.Rows == nametree.RowsAfterOwnColumns && r.useRow(name, s) ||
		aliases == nametree.AliasesLast && r.useNamed(s.outputs, name)
}

func (r *resolver) dottedName(first string, n *nametree.Name, s *scope) (found bool) {
	second := r.Key(n.Path[1])
	hasItem := r.eachItem(first, s, func(it *item, isCertain bool) {
		if r.useNamed(it.columns, second) {
			found = found || isCertain
		} else if n.MayCall {
			r.useAll(it.columns)
		}
	})
	if found || hasItem && r.Rows == nametree.RowsBeforeColumns {
		return true
	}
	if r.DotReadsFields {
		// An outer table of that name may be meant instead, so the search goes on.
		r.useNamed(s.columns, first)
	}
	return false
}

func (r *resolver) useRow(name string, s *scope) (found bool) {
	return r.eachItem(name, s, func(it *item, _ bool) { r.useAll(it.columns) })
}

func (r *resolver) useNearestRow(name string, s *scope) {
	for s != nil && !r.useRow(name, s) {
		s = s.outer
	}
}

// eachItem visits the FROM items that may have a name, and reports whether one certainly has.
func (r *resolver) eachItem(name string, s *scope, visit func(it *item, isCertain bool)) (found bool) {
	if !r.spend(1 + len(s.items) + len(s.formerItems)) {
		return true
	}
	isMadeUp := r.UnnamedPrefix != "" && strings.HasPrefix(name, r.UnnamedPrefix)
	for i, items := range [][]*item{s.items, s.formerItems} {
		for _, it := range items {
			if it.name == name || it.name == "" && isMadeUp {
				isCertain := i == 0 && it.name != ""
				visit(it, isCertain)
				found = found || isCertain
			}
		}
	}
	return found
}

// position reads #n. Only a lone FROM item's positions are followed.
func (r *resolver) position(n int, s *scope) {
	for ; s != nil && r.spend(1+len(s.items)); s = s.outer {
		if s.isSetOperation {
			r.useNth(s.outputs, n)
		}
		if len(s.items) == 1 && len(s.formerItems) == 0 {
			r.useNth(s.columns, n)
			continue
		}
		r.useAll(s.columns)
	}
}
