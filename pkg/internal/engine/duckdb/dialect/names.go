package dialect

import (
	"strings"

	"github.com/sqlc-dev/darkwing/ast"
)

// mayRepeatNames reports whether two of a query's columns could have the same
// name. It errs towards yes, which costs only a second bind.
func mayRepeatNames(query ast.QueryNode) bool {
	switch q := query.(type) {
	case *ast.SetOperationNode:
		return mayRepeatNames(q.Inputs[0])
	case *ast.SelectNode:
		return !isStarOfOneTable(q) && !haveDistinctNames(q.SelectList)
	}
	return true
}

func isStarOfOneTable(q *ast.SelectNode) bool {
	star, isStar := q.SelectList[0].(*ast.StarExpression)
	_, isJoin := q.FromTable.(*ast.JoinRef)
	return isStar && !isJoin && len(q.SelectList) == 1 && !star.Columns && star.Alias == "" && len(star.RenameList) == 0
}

func haveDistinctNames(outputs []ast.Expr) bool {
	keys := set{}
	for _, output := range outputs {
		key, known := nameKey(output)
		if !known || keys[key] {
			return false
		}
		keys[key] = true
	}
	return true
}

// nameKey is equal for two outputs whose names are equal. The engine names a
// call after its text, which the key reduces to the function and its columns.
func nameKey(output ast.Expr) (key string, known bool) {
	o := outline{columns: set{}, seen: map[ast.Node]bool{}}
	o.add(output)
	if o.expands {
		return "", false
	}
	name := output.GetAlias()
	if column, ok := output.(*ast.ColumnRefExpression); ok && name == "" {
		name = column.ColumnNames[len(column.ColumnNames)-1]
	}
	if name != "" {
		// A name with a parenthesis could be a call's.
		return fold(name), !strings.Contains(name, "(")
	}
	if function, ok := output.(*ast.FunctionExpression); ok && !function.IsOperator {
		return fold(function.FunctionName) + "(" + strings.Join(o.columns.sorted(), ","), true
	}
	return "", false
}

// outline describes an expression outside its subqueries.
type outline struct {
	columns set
	// expands is set when the expression may stand for several columns.
	expands bool
	seen    map[ast.Node]bool
}

func (o *outline) add(node ast.Node) {
	if o.seen[node] {
		return
	}
	o.seen[node] = true
	switch n := node.(type) {
	case *ast.SelectStatement:
		return
	case *ast.StarExpression:
		o.expands = true
	case *ast.ColumnRefExpression:
		o.columns.add(n.ColumnNames...)
	case *ast.FunctionExpression:
		name := fold(n.FunctionName)
		o.expands = o.expands || name == "unnest" || name == "unlist"
	}
	eachChild(node, o.add)
}
