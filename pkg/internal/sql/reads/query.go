package reads

import "warehouse-mcp/pkg/internal/sql/nametree"

// cte is a query that WITH names.
type cte struct {
	*nametree.CTE
	// scope is that of its WITH.
	scope             *scope
	isStarted, isDone bool
	// isUncertain is set if a reference may or may not mean it while it is being defined.
	isUncertain bool
	isRecursive bool
	columns     []column
	// outerNames holds the references that it may leave to the queries around it.
	outerNames map[*nametree.Name]bool
}

// query uses what a query's expressions name. It returns its outputs, and its FROM items.
func (r *resolver) query(q *nametree.Query, outer *scope) ([]column, visible) {
	if !r.spend(copyCost) {
		return nil, visible{}
	}
	outer = r.with(q, outer)
	s := &scope{outer: outer, isSetOperation: len(q.Branches) > 0}
	if q.From != nil {
		s.visible = r.from(q.From, outer)
	}
	outputs := r.branches(q, outer)
	for i := range q.Outputs {
		outputs = r.appendOutput(outputs, &q.Outputs[i], s)
	}
	s.outputs = outputs
	r.expr(&q.Clauses, s)
	s.passesOn = true
	r.expr(&q.MayBeOuter, s)
	for _, n := range q.Ordinals {
		r.useNth(outputs, n)
	}
	if q.UsesAllOutputs {
		r.useAll(outputs)
	}
	return outputs, s.visible
}

func (r *resolver) appendOutput(outputs []column, o *nametree.Output, s *scope) []column {
	if o.Star != nil {
		return r.appendColumns(outputs, r.star(o.Star, s)...)
	}
	r.expr(&o.Expr, s)
	if o.Expands {
		return append(outputs, unknownColumns)
	}
	return append(outputs, column{name: r.Key(o.Name)})
}

// branches gives the outputs of a set operation, which its first branch names.
func (r *resolver) branches(q *nametree.Query, outer *scope) (outputs []column) {
	for i, branch := range q.Branches {
		others, _ := r.query(branch, outer)
		switch {
		case q.ByName:
			outputs = r.appendColumns(outputs, r.inAnyOrder(others)...)
		case i == 0:
			outputs = others
		default:
			r.unite(outputs, others)
		}
	}
	if q.ByName { // whether each name is in the result depends on the other branches
		for i := range outputs {
			outputs[i].inDoubt = true
		}
	}
	return outputs
}

// unite makes each output stand for the other branch's column too, or uses that if its position is not known.
func (r *resolver) unite(outputs, others []column) {
	known := min(r.placed(outputs), r.placed(others))
	r.useAll(others[known:])
	for i, other := range others[:known] {
		if other.origin != nil && r.spend(copyCost) {
			outputs[i].origin = &origin{first: outputs[i].origin, second: other.origin}
		}
	}
}

func (r *resolver) with(q *nametree.Query, outer *scope) *scope {
	if len(q.With) == 0 {
		return outer
	}
	s, ctes := &scope{outer: outer, ctes: make(map[string]*cte, len(q.With))}, make([]cte, len(q.With))
	for i := range ctes {
		c := &ctes[i]
		*c = cte{CTE: &q.With[i], scope: s, isUncertain: !q.CTEsSeeAll, outerNames: map[*nametree.Name]bool{}}
		if !q.CTEsSeeAll && !c.MayRecurse {
			r.define(c)
		}
		s.ctes[r.Key(c.Name)] = c
		if !q.CTEsSeeAll {
			r.define(c)
		}
	}
	for i := range ctes {
		r.define(&ctes[i])
	}
	return s
}

// define follows a CTE's query once, at its turn or at an earlier reference.
func (r *resolver) define(c *cte) {
	if c.isStarted {
		return
	}
	c.isStarted = true
	outputs, _ := r.query(c.Query, &scope{outer: c.scope, body: c})
	if c.isRecursive { // each round may move values to another column
		r.useAll(outputs)
	}
	aliases := c.Columns
	if c.IgnoresSpareNames {
		outputs, aliases = r.withoutSpareNames(outputs, aliases)
	}
	c.columns, c.isDone = r.asTable(outputs, aliases), true
	if c.AddsColumns {
		c.columns = append(c.columns, unknownColumns)
	}
}

// cteColumns reads a reference to a CTE.
func (r *resolver) cteColumns(name string, s *scope) []column {
	var unfinished *cte
	for at := s; at != nil && r.spend(1); at = at.outer {
		c := at.ctes[name]
		if c == nil {
			continue
		}
		r.define(c)
		for n := range c.outerNames {
			if !r.spend(copyCost) {
				break
			}
			r.name(n, &scope{outer: s}) // where no alias is in sight
		}
		if c.isDone && unfinished == nil {
			return c.columns
		}
		if r.useAll(c.columns); !c.isDone {
			c.isRecursive, unfinished = true, c
		}
		if c.isDone || !c.isUncertain {
			break
		}
	}
	if unfinished == nil {
		r.giveUp()
	}
	return []column{unknownColumns}
}
