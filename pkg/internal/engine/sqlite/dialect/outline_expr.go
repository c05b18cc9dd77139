package dialect

import (
	"slices"

	"github.com/sqlc-dev/meyer/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

var comparisons = map[ast.Operator]string{ast.OpEq: "=", ast.OpNe: "<>", ast.OpLt: "<", ast.OpLe: "<=", ast.OpGt: ">", ast.OpGe: ">="}

func over(op dialect.Op, sql string, operands ...ast.Expr) dialect.Expr {
	e := dialect.Expr{Op: op, SQL: sql}
	for _, operand := range operands {
		if operand != nil {
			e.Args = append(e.Args, sketch(operand))
		}
	}
	return e
}

// negated is e under NOT, if not is set.
func negated(not bool, e dialect.Expr) dialect.Expr {
	if not {
		return dialect.Expr{Op: dialect.Logic, Args: []dialect.Expr{e}}
	}
	return e
}

func sketch(expr ast.Expr) dialect.Expr {
	switch e := expr.(type) {
	case *ast.Ident:
		return dialect.Expr{Op: dialect.Column, Name: nameKey(e)}
	case *ast.QualifiedRef:
		if len(e.Parts) == 2 {
			return dialect.Expr{Op: dialect.Column, Qualifier: nameKey(e.Parts[0]), Name: nameKey(e.Parts[1])}
		}
	case *ast.Star:
		return dialect.Expr{Op: dialect.Star}
	case *ast.Literal:
		return sketchLiteral(e)
	case *ast.ParenExpr:
		return sketch(e.X)
	case *ast.BinaryExpr:
		return sketchOperation(e)
	case *ast.UnaryExpr:
		if e.Op == ast.OpNot {
			return over(dialect.Logic, "", e.X)
		}
		return over(dialect.Call, "", e.X)
	case *ast.LikeExpr:
		if nameKey(e.Op) == "like" && e.Escape == nil {
			return negated(e.Not, over(dialect.Like, "LIKE", e.X, e.Y))
		}
	case *ast.IsExpr:
		if null, ok := e.Y.(*ast.Literal); ok && null.Kind == ast.LitNull {
			return over(dialect.IsNull, "", e.X)
		}
	case *ast.NullCheckExpr:
		return over(dialect.IsNull, "", e.X)
	case *ast.BetweenExpr:
		return negated(e.Not, over(dialect.Compare, "BETWEEN", e.X, e.Lo, e.Hi))
	case *ast.InExpr:
		return negated(e.Not, sketchIn(e))
	case *ast.CastExpr:
		return over(dialect.Call, "", e.X)
	case *ast.FuncCall:
		return sketchCall(e)
	case *ast.ExistsExpr:
		return dialect.Expr{Op: dialect.Exists, Query: outlineQuery(e.Select)}
	case *ast.SubqueryExpr:
		return dialect.Expr{Op: dialect.Scalar, Query: outlineQuery(e.Select)}
	}
	return dialect.Expr{}
}

func sketchLiteral(literal *ast.Literal) dialect.Expr {
	switch literal.Kind {
	case ast.LitInteger, ast.LitFloat:
		return dialect.Number(literal.Raw)
	case ast.LitString:
		return dialect.Expr{Op: dialect.Literal, SQL: literal.Raw, Value: schema.Value{Type: schema.Type{Kind: schema.Text}, Text: literal.Value}}
	default:
		return dialect.Expr{}
	}
}

func sketchOperation(e *ast.BinaryExpr) dialect.Expr {
	switch operator := comparisons[e.Op]; {
	case operator != "":
		return over(dialect.Compare, operator, e.X, e.Y)
	case e.Op == ast.OpAdd:
		return dialect.Sum(sketch(e.X), "+", sketch(e.Y))
	case e.Op == ast.OpSub:
		return dialect.Sum(sketch(e.X), "-", sketch(e.Y))
	case e.Op == ast.OpAnd:
		return over(dialect.Logic, "AND", e.X, e.Y)
	case e.Op == ast.OpOr:
		return over(dialect.Logic, "", e.X, e.Y)
	default:
		return over(dialect.Call, "", e.X, e.Y)
	}
}

func sketchIn(e *ast.InExpr) dialect.Expr {
	switch {
	case e.Select != nil:
		return dialect.Expr{Op: dialect.In, Args: []dialect.Expr{sketch(e.X)}, Query: outlineQuery(e.Select)}
	case e.Table != nil || len(e.List) == 0:
		return dialect.Expr{}
	case isTypeTest(e):
		return over(dialect.IsNull, "", e.X.(*ast.FuncCall).Args[0])
	}
	list := over(dialect.Compare, "IN", append([]ast.Expr{e.X}, e.List...)...)
	if len(e.List) == 1 && list.Args[1].Op == dialect.Scalar {
		// The engine reads x IN ((SELECT …)) as x IN (SELECT …).
		list.Op, list.Query, list.Args = dialect.In, list.Args[1].Query, list.Args[:1]
	}
	return list
}

// isTypeTest recognises typeof(x) IN ('text', …), which is as harmless as x IS NULL.
func isTypeTest(e *ast.InExpr) bool {
	call, ok := e.X.(*ast.FuncCall)
	return ok && nameKey(call.Name) == "typeof" && len(call.Args) == 1 && sketchCall(call).Op == dialect.Call &&
		!slices.ContainsFunc(e.List, func(item ast.Expr) bool { return sketch(item).Op != dialect.Literal })
}

func sketchCall(call *ast.FuncCall) dialect.Expr {
	op, aggregates := dialect.Aggregates[nameKey(call.Name)]
	switch {
	case call.Over != nil || call.Filter != nil || len(call.OrderBy) > 0:
		op = dialect.Unknown
	case !aggregates || len(call.Args) != 1 && (op != dialect.Count || len(call.Args) > 1):
		op = dialect.Call
	}
	return over(op, "", call.Args...)
}
