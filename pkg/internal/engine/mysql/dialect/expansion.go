package dialect

import (
	"slices"

	"github.com/sqlc-dev/marino/ast"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// The servers copy a CTE for each reference, and a subquery's expression for each use of its column. Chained, either
// doubles at each step. A kilobyte of SQL could then take all of a server's memory, or a core in a way that KILL does not end.
const (
	// maxExpandedTables counts FROM items. Each takes a server about 100 kB.
	maxExpandedTables = 1000
	maxExpandedNodes  = 1_000_000
)

// cost is the size of a query once that is done. Its sums stop just past their limits.
type cost struct{ tables, datasets, nodes int }

func (c *cost) add(other cost) {
	c.tables, c.datasets = min(c.tables+other.tables, maxExpandedTables+1), min(c.datasets+other.datasets, maxExpandedTables+1)
	c.nodes = min(c.nodes+other.nodes, maxExpandedNodes+1)
}

// weights gives the nodes that a use of a column stands for. It may give too many.
type weights struct {
	// byName is keyed by looseKey. others is for the columns whose names are not followed, and so for any name.
	byName          map[string]int
	others, highest int
}

func (w *weights) set(name string, nodes int) {
	switch w.highest = max(w.highest, nodes); {
	case nodes <= 1:
	case name == "":
		w.others = max(w.others, nodes)
	case w.byName == nil:
		w.byName = map[string]int{name: nodes}
	default:
		w.byName[name] = max(w.byName[name], nodes)
	}
}

// merge adds another query's columns, under their own names or under any.
func (w *weights) merge(other weights, keepsNames bool) {
	if !keepsNames {
		w.set("", other.highest)
		return
	}
	w.set("", other.others)
	for name, nodes := range other.byName {
		w.set(name, nodes)
	}
}

// expansionScope holds what the names of one WITH, or of one FROM, stand for.
type expansionScope struct {
	outer   *expansionScope
	ctes    map[string]*expandedCTE
	columns weights
}

type expandedCTE struct {
	*ast.CommonTableExpression
	in                *expansionScope
	isStarted, isUsed bool
	cost              cost
	outputs           weights
}

// checkExpansion counts the datasets that the server will read, with their copies.
func (s *statement) checkExpansion() (datasets int, err error) {
	whole, _ := s.expand(s.root, nil)
	switch {
	case whole.tables > maxExpandedTables:
		return 0, fault.New(fault.TooExpensive, "the server copies a CTE for each reference, which here makes over %d tables; "+
			"read each CTE once, with a window function in place of a join to itself", maxExpandedTables)
	case whole.nodes > maxExpandedNodes:
		return 0, fault.New(fault.TooExpensive, "the server computes a subquery's expression for each use of its column, and the operand of "+
			"NULLIF, GREATEST, IN and the like several times, which here is too often; compute the inner parts once, in subqueries that end in %s",
			Dialect{}.Barrier())
	}
	return whole.datasets, nil
}

// noteViewCopies tells the rewriter how often the views are copied.
func (s *statement) noteViewCopies(datasets int) {
	references := 0
	for _, table := range s.facts.Tables {
		if !table.CTE {
			references++
		}
	}
	s.facts.ExtraViewCopies = max(datasets-1, 0) / max(references, 1)
}

func (s *statement) expand(q *query, outer *expansionScope) (total cost, outputs weights) {
	in := &expansionScope{outer: outer}
	ctes := s.expandWith(q, in)
	for i, branch := range q.branches {
		inner, columns := s.expand(branch, in)
		total.add(inner)
		outputs.merge(columns, i == 0)
	}
	exprs := q.sortKeys()
	if core := q.core; core != nil {
		exprs = slices.Concat(exprs, s.expandFrom(core, in, &total), otherClausesOf(core), groupKeysOf(core), havingOf(core))
		outputs = s.expandOutputs(core, in, &total)
	}
	in.columns.merge(outputs, true)
	for _, expr := range exprs {
		total.add(s.expandExpr(expr, in))
	}
	for _, cte := range ctes {
		if !cte.isUsed { // MariaDB prepares it all the same
			total.add(cte.cost)
		}
	}
	if isComputedOnce(q.limit) && len(q.branches) != 1 {
		outputs = weights{}
	}
	return total, outputs
}

func (s *statement) expandWith(q *query, in *expansionScope) (ctes []*expandedCTE) {
	if q.with == nil {
		return nil
	}
	// Its own scope keeps the query's columns out of their sight.
	with := &expansionScope{outer: in.outer, ctes: map[string]*expandedCTE{}}
	for _, definition := range q.with.CTEs {
		cte := &expandedCTE{CommonTableExpression: definition, in: with}
		if !q.with.IsRecursive {
			s.expandCTE(cte)
		}
		ctes, with.ctes[sqltext.Fold(cte.Name.O)] = append(ctes, cte), cte
	}
	for _, cte := range ctes {
		s.expandCTE(cte)
	}
	in.outer = with
	return ctes
}

// expandCTE does so once. While it is at it, a recursive reference costs nothing.
func (s *statement) expandCTE(cte *expandedCTE) {
	if !cte.isStarted {
		cte.isStarted = true
		total, outputs := s.expand(queryOf(cte.Query), cte.in)
		cte.cost, cte.isUsed = total, false
		cte.outputs.merge(outputs, len(cte.ColNameList) == 0)
	}
}

// expandFrom gives the expressions among the items.
func (s *statement) expandFrom(core *ast.SelectStmt, in *expansionScope, total *cost) (exprs []ast.ExprNode) {
	items, joins := fromItemsOf(core)
	for _, item := range items {
		var inner cost
		var columns weights
		switch source := item.Source.(type) {
		case *ast.TableName:
			inner, columns = s.expandTable(source, in)
		case *ast.JSONTableExpr:
			exprs = append(exprs, jsonTableOperands(source)...)
		default:
			around := in.outer
			if item.Lateral {
				around = in
			}
			inner, columns = s.expand(queryOf(source), around)
		}
		inner.tables++
		if total.add(inner); total.tables <= maxExpandedTables {
			in.columns.merge(columns, len(item.ColumnNames) == 0)
		}
	}
	for _, join := range joins {
		if join.On != nil {
			exprs = append(exprs, join.On.Expr)
		}
	}
	return exprs
}

func (s *statement) expandTable(name *ast.TableName, in *expansionScope) (cost, weights) {
	for ; in != nil && name.Schema.O == ""; in = in.outer {
		if cte := in.ctes[sqltext.Fold(name.Name.O)]; cte != nil {
			s.expandCTE(cte)
			cte.isUsed = true
			return cte.cost, cte.outputs
		}
	}
	return cost{datasets: 1}, weights{}
}

func (s *statement) expandOutputs(core *ast.SelectStmt, in *expansionScope, total *cost) (outputs weights) {
	hasStar := false
	for _, field := range core.Fields.Fields {
		if field.WildCard != nil {
			hasStar = true
			continue
		}
		output, name := s.expandExpr(field.Expr, in), field.AsName.O
		if column, ok := field.Expr.(*ast.ColumnNameExpr); ok && name == "" {
			name = column.Name.Name.O
		}
		if total.add(output); isChangedByServers(name) {
			name = ""
		}
		outputs.set(looseKey(name), output.nodes)
		if field.AsName.O != "" { // a later item's subquery may use the alias
			in.columns.set(looseKey(name), output.nodes)
		}
	}
	if hasStar {
		outputs.merge(in.columns, true)
	}
	return outputs
}

func (s *statement) expandExpr(expr ast.ExprNode, in *expansionScope) cost {
	total := cost{nodes: 1}
	switch e := expr.(type) {
	case *ast.ColumnNameExpr:
		for name := looseKey(e.Name.Name.O); in != nil; in = in.outer {
			total.nodes = max(total.nodes, in.columns.byName[name], in.columns.others)
		}
	case *ast.SubqueryExpr:
		inner, _ := s.expand(queryOf(e), in)
		total.add(inner)
	default:
		operands, _ := operandsOf(expr)
		for i, operand := range operands {
			inner := s.expandExpr(operand, in)
			inner.nodes *= s.evaluationsOf(expr, i)
			total.add(inner)
		}
	}
	return total
}
