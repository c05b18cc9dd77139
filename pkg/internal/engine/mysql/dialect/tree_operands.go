package dialect

import (
	"slices"

	"github.com/sqlc-dev/marino/ast"
)

// operandsOf is the allow-list of expressions. It gives all that one is computed from, and a subquery has none.
func operandsOf(expr ast.ExprNode) (operands []ast.ExprNode, known bool) {
	switch e := expr.(type) {
	case *ast.ValueExprBase, *ast.ParamMarkerExprBase, *ast.ColumnNameExpr, *ast.SubqueryExpr, *ast.PositionExpr,
		*ast.TimeUnitExpr, *ast.TrimDirectionExpr, *ast.GetFormatSelectorExpr:
		return nil, true
	case *ast.ParenthesesExpr:
		return present(e.Expr), true
	case *ast.BinaryOperationExpr:
		return present(e.L, e.R), true
	case *ast.UnaryOperationExpr:
		return present(e.V), true
	case *ast.BetweenExpr:
		return present(e.Expr, e.Left, e.Right), true
	case *ast.IsNullExpr:
		return present(e.Expr), true
	case *ast.IsTruthExpr:
		return present(e.Expr), true
	case *ast.PatternInExpr:
		return append(present(e.Expr, e.Sel), e.List...), true
	case *ast.PatternLikeOrIlikeExpr:
		return present(e.Expr, e.Pattern), e.IsLike
	case *ast.PatternRegexpExpr:
		return present(e.Expr, e.Pattern), true
	case *ast.CompareSubqueryExpr:
		return present(e.L, e.R), true
	case *ast.ExistsSubqueryExpr:
		return present(e.Sel), true
	case *ast.RowExpr:
		return e.Values, true
	case *ast.SetCollationExpr:
		return present(e.Expr), true
	case *ast.CaseExpr:
		operands = present(e.Value, e.ElseClause)
		for _, when := range e.WhenClauses {
			operands = append(operands, when.Expr, when.Result)
		}
		return operands, true
	}
	return argumentsOf(expr)
}

func argumentsOf(expr ast.ExprNode) (arguments []ast.ExprNode, known bool) {
	switch e := expr.(type) {
	case *ast.FuncCastExpr:
		return present(e.Expr), true
	case *ast.FuncCallExpr:
		return e.Args, true
	case *ast.AggregateFuncExpr:
		if e.Order != nil {
			return slices.Concat(e.Args, keysOf(e.Order.Items)), true
		}
		return e.Args, true
	case *ast.WindowFuncExpr:
		return slices.Concat(e.Args, windowOperands(&e.Spec)), true
	case *ast.JSONValueExpr:
		return present(e.Doc, e.Path, responseOf(e.OnEmpty), responseOf(e.OnError)), true
	}
	return nil, false
}

func windowOperands(window *ast.WindowSpec) (operands []ast.ExprNode) {
	if window.PartitionBy != nil {
		operands = keysOf(window.PartitionBy.Items)
	}
	if window.OrderBy != nil {
		operands = append(operands, keysOf(window.OrderBy.Items)...)
	}
	if window.Frame != nil {
		operands = append(operands, present(window.Frame.Extent.Start.Expr, window.Frame.Extent.End.Expr)...)
	}
	return operands
}

func responseOf(response *ast.JSONOnResponse) ast.ExprNode {
	if response == nil {
		return nil
	}
	return response.Value
}

func jsonTableOperands(table *ast.JSONTableExpr) []ast.ExprNode {
	operands, columns := present(table.Doc, table.Path), slices.Clone(table.Columns)
	for i := 0; i < len(columns); i++ {
		c := columns[i]
		operands = append(operands, present(c.Path, c.NestedPath, responseOf(c.OnEmpty), responseOf(c.OnError))...)
		columns = append(columns, c.NestedColumns...)
	}
	return operands
}

func withoutParentheses(expr ast.ExprNode) ast.ExprNode {
	for {
		inner, ok := expr.(*ast.ParenthesesExpr)
		if !ok {
			return expr
		}
		expr = inner.Expr
	}
}
