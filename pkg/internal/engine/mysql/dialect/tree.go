package dialect

import (
	"github.com/sqlc-dev/marino/ast"
)

// query is a SELECT, a VALUES list, or a set operation. The parser has three types for these.
type query struct {
	with *ast.WithClause
	// core is nil for a set operation, and for a query in parentheses that has clauses outside them.
	core     *ast.SelectStmt
	branches []*query
	// operators has one item fewer than branches.
	operators []ast.SetOprType
	orderBy   *ast.OrderByClause
	limit     *ast.Limit
}

// queryOf gives nil for a node that is no query.
func queryOf(node ast.Node) *query {
	switch n := node.(type) {
	case *ast.SubqueryExpr:
		return queryOf(n.Query)
	case *ast.SelectStmt:
		return &query{with: n.With, core: n, orderBy: n.OrderBy, limit: n.Limit}
	case *ast.SetOprStmt:
		q := queryOf(n.SelectList)
		return &query{with: n.With, branches: q.branches, operators: q.operators, orderBy: n.OrderBy, limit: n.Limit}
	case *ast.SetOprSelectList:
		q := &query{with: n.With, orderBy: n.OrderBy, limit: n.Limit}
		for i, node := range n.Selects {
			branch := queryOf(node)
			if q.branches = append(q.branches, branch); branch.with == q.with { // the parser copies it
				q.with = nil
			}
			if i > 0 {
				q.operators = append(q.operators, operatorBefore(node))
			}
		}
		return q
	}
	return nil
}

func operatorBefore(branch ast.Node) ast.SetOprType {
	if core, ok := branch.(*ast.SelectStmt); ok {
		return *core.AfterSetOperator
	}
	return *branch.(*ast.SetOprSelectList).AfterSetOperator
}

func (q *query) ctes() []*ast.CommonTableExpression {
	if q.with == nil {
		return nil
	}
	return q.with.CTEs
}

func (q *query) sortKeys() []ast.ExprNode {
	if q.orderBy == nil {
		return nil
	}
	return keysOf(q.orderBy.Items)
}

func (q *query) limits() []ast.ExprNode {
	if q.limit == nil {
		return nil
	}
	return present(q.limit.Count, q.limit.Offset)
}

func groupKeysOf(core *ast.SelectStmt) []ast.ExprNode {
	if core.GroupBy == nil {
		return nil
	}
	return keysOf(core.GroupBy.Items)
}

func havingOf(core *ast.SelectStmt) []ast.ExprNode {
	if core.Having == nil {
		return nil
	}
	return present(core.Having.Expr)
}

// otherClausesOf gives the expressions of WHERE, WINDOW and VALUES.
func otherClausesOf(core *ast.SelectStmt) []ast.ExprNode {
	exprs := present(core.Where)
	for i := range core.WindowSpecs {
		exprs = append(exprs, windowOperands(&core.WindowSpecs[i])...)
	}
	for _, row := range core.Lists {
		exprs = append(exprs, row.Values...)
	}
	return exprs
}

// fromItemsOf lists a SELECT's FROM items, and the joins between them.
func fromItemsOf(core *ast.SelectStmt) (items []*ast.TableSource, joins []*ast.Join) {
	var add func(node ast.ResultSetNode)
	add = func(node ast.ResultSetNode) {
		switch n := node.(type) {
		case *ast.TableSource:
			items = append(items, n)
		case *ast.Join:
			add(n.Left)
			add(n.Right)
			joins = append(joins, n)
		}
	}
	if core.From != nil {
		add(core.From.TableRefs)
	}
	return items, joins
}

func keysOf(items []*ast.ByItem) []ast.ExprNode {
	keys := make([]ast.ExprNode, len(items))
	for i, item := range items {
		keys[i] = item.Expr
	}
	return keys
}

func present(exprs ...ast.ExprNode) []ast.ExprNode {
	kept := exprs[:0]
	for _, expr := range exprs {
		if expr != nil {
			kept = append(kept, expr)
		}
	}
	return kept
}

func textsOf(names []ast.CIStr) (texts []string) {
	for _, name := range names {
		texts = append(texts, name.O)
	}
	return texts
}
