package dialect

import (
	"slices"
	"strconv"

	"github.com/sqlc-dev/meyer/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

var comparisons = map[ast.Operator]string{ast.OpEq: "=", ast.OpNe: "<>", ast.OpLt: "<", ast.OpLe: "<=", ast.OpGt: ">", ast.OpGe: ">="}

func operation(op dialect.Op, sql string, operands ...ast.Expr) dialect.Expr {
	return dialect.Operation(op, sql, operands, outlineExpr)
}

// negated is e under NOT, if not is set.
func negated(not bool, e dialect.Expr) dialect.Expr {
	if not {
		return dialect.Expr{Op: dialect.Logic, Args: []dialect.Expr{e}}
	}
	return e
}

// outlineExpr gives an Unknown for any node that it does not list.
func outlineExpr(expr ast.Expr) dialect.Expr {
	switch e := expr.(type) {
	case *ast.Ident:
		return dialect.Expr{Op: dialect.Column, Name: nameKey(e)}
	case *ast.QualifiedRef:
		if len(e.Parts) == 2 && !isEmpty(e.Parts[0]) {
			return dialect.Expr{Op: dialect.Column, Qualifier: nameKey(e.Parts[0]), Name: nameKey(e.Parts[1])}
		}
	case *ast.Star:
		return dialect.Expr{Op: dialect.Star, Qualifier: nameKey(e.Table)}
	case *ast.Literal:
		literal := outlineLiteral(e)
		literal.Offset = e.Pos()
		return literal
	case *ast.BindParam:
		return dialect.ValidConstant("?"+strconv.Itoa(e.Number), schema.Text)
	case *ast.ParenExpr:
		return outlineExpr(e.X)
	case *ast.BinaryExpr:
		return outlineOperator(e)
	case *ast.UnaryExpr:
		if e.Op == ast.OpNot {
			return operation(dialect.Logic, "", e.X)
		}
		return operation(dialect.Call, "", e.X)
	case *ast.LikeExpr:
		if nameKey(e.Op) == "like" && e.Escape == nil {
			return negated(e.Not, operation(dialect.Like, "LIKE", e.X, e.Y))
		}
	case *ast.IsExpr:
		if null, ok := e.Y.(*ast.Literal); ok && null.Kind == ast.LitNull {
			return operation(dialect.IsNull, "", e.X)
		}
	case *ast.NullCheckExpr:
		return operation(dialect.IsNull, "", e.X)
	case *ast.BetweenExpr:
		return negated(e.Not, operation(dialect.Compare, "BETWEEN", e.X, e.Lo, e.Hi))
	case *ast.InExpr:
		return negated(e.Not, outlineIn(e))
	case *ast.CastExpr:
		return operation(dialect.Call, "", e.X)
	case *ast.FuncCall:
		return outlineCall(e)
	case *ast.ExistsExpr:
		return dialect.Expr{Op: dialect.Exists, Query: outlineQuery(e.Select)}
	case *ast.SubqueryExpr:
		return dialect.Expr{Op: dialect.ScalarSubquery, Query: outlineQuery(e.Select)}
	}
	return dialect.Expr{}
}

func outlineLiteral(literal *ast.Literal) dialect.Expr {
	switch literal.Kind {
	case ast.LitInteger, ast.LitFloat:
		return dialect.NumberLiteral(literal.Raw)
	case ast.LitString:
		return dialect.StringLiteral(literal.Raw, literal.Value)
	default:
		return dialect.Expr{}
	}
}

func outlineOperator(e *ast.BinaryExpr) dialect.Expr {
	switch operator := comparisons[e.Op]; {
	case operator != "":
		return operation(dialect.Compare, operator, e.X, e.Y)
	case e.Op == ast.OpAdd:
		return dialect.AddOrSubtract(outlineExpr(e.X), "+", outlineExpr(e.Y))
	case e.Op == ast.OpSub:
		return dialect.AddOrSubtract(outlineExpr(e.X), "-", outlineExpr(e.Y))
	case e.Op == ast.OpAnd:
		return operation(dialect.Logic, "AND", e.X, e.Y)
	case e.Op == ast.OpOr:
		return operation(dialect.Logic, "", e.X, e.Y)
	default:
		return operation(dialect.Call, "", e.X, e.Y)
	}
}

func outlineIn(e *ast.InExpr) dialect.Expr {
	switch {
	case e.Select != nil:
		return dialect.Expr{Op: dialect.InSubquery, Args: []dialect.Expr{outlineExpr(e.X)}, Query: outlineQuery(e.Select)}
	case e.Table != nil || len(e.List) == 0:
		return dialect.Expr{}
	case isTypeTest(e):
		return operation(dialect.IsNull, "", e.X.(*ast.FuncCall).Args[0])
	}
	list := operation(dialect.Compare, "IN", append([]ast.Expr{e.X}, e.List...)...)
	if len(e.List) == 1 && list.Args[1].Op == dialect.ScalarSubquery {
		// The engine reads x IN ((SELECT …)) as x IN (SELECT …).
		list.Op, list.Query, list.Args = dialect.InSubquery, list.Args[1].Query, list.Args[:1]
	}
	return list
}

// isTypeTest recognises typeof(x) IN ('text', …), which like x IS NULL cannot fail.
func isTypeTest(e *ast.InExpr) bool {
	call, ok := e.X.(*ast.FuncCall)
	return ok && nameKey(call.Name) == "typeof" && len(call.Args) == 1 && outlineCall(call).Op == dialect.Call &&
		!slices.ContainsFunc(e.List, func(item ast.Expr) bool { return outlineExpr(item).Op != dialect.Literal })
}

func outlineCall(call *ast.FuncCall) dialect.Expr {
	op, aggregates := dialect.Aggregates[nameKey(call.Name)]
	switch {
	case call.Over != nil || call.Filter != nil || len(call.OrderBy) > 0:
		op = dialect.Unknown
	case !aggregates || len(call.Args) != 1 && (op != dialect.Count || len(call.Args) > 1):
		op = dialect.Call
	}
	return operation(op, "", call.Args...)
}
