package dialect

import (
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"warehouse-mcp/pkg/internal/sql/sqltext"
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
	keys := sqltext.Set{}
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
	o := exprSummary{columns: sqltext.Set{}, seen: map[ast.Node]bool{}}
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
		return sqltext.Fold(name), !strings.Contains(name, "(")
	}
	if function, ok := output.(*ast.FunctionExpression); ok && !function.IsOperator {
		return sqltext.Fold(function.FunctionName) + "(" + strings.Join(o.columns.Sorted(), ","), true
	}
	return "", false
}

// exprSummary describes an expression outside its subqueries.
type exprSummary struct {
	columns sqltext.Set
	// expands is set when the expression may stand for several columns.
	expands bool
	seen    map[ast.Node]bool
}

func (o *exprSummary) add(node ast.Node) {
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
		o.columns.AddFolded(n.ColumnNames...)
	case *ast.FunctionExpression:
		name := sqltext.Fold(n.FunctionName)
		o.expands = o.expands || name == "unnest" || name == "unlist"
	}
	eachChild(node, o.add)
}
