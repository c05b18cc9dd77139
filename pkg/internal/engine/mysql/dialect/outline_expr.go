package dialect

import (
	"strconv"

	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/opcode"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// comparisons gives no SQL for <=>, which may be true of NULL.
var comparisons = map[opcode.Op]string{
	opcode.EQ: "=", opcode.NE: "<>", opcode.LT: "<", opcode.LE: "<=", opcode.GT: ">", opcode.GE: ">=", opcode.NullEQ: "",
}

var textFunctions = sqltext.Words(`lower upper lcase ucase trim ltrim rtrim`)

func (s *statement) operation(op dialect.Op, sql string, operands ...ast.ExprNode) dialect.Expr {
	return dialect.Operation(op, sql, operands, s.outlineExpr)
}

// negated is e under NOT, if not is set.
func negated(not bool, e dialect.Expr) dialect.Expr {
	if not {
		return dialect.Expr{Op: dialect.Logic, Args: []dialect.Expr{e}}
	}
	return e
}

func (s *statement) outlineExpr(expr ast.ExprNode) dialect.Expr {
	if constant, ok := s.outlineConstant(expr); ok {
		return constant
	}
	operands, known := operandsOf(expr)
	switch e := expr.(type) {
	case *ast.ColumnNameExpr:
		return dialect.Expr{Op: dialect.Column, Qualifier: tableKey(e.Name.Table), Name: columnKey(e.Name.Name)}
	case *ast.PositionExpr:
		return dialect.NumberLiteral(strconv.Itoa(e.N))
	case *ast.ParenthesesExpr:
		return s.outlineExpr(e.Expr)
	case *ast.BinaryOperationExpr:
		return s.outlineOperator(e)
	case *ast.UnaryOperationExpr:
		if e.Op == opcode.Not {
			return s.operation(dialect.Logic, "", e.V)
		}
	case *ast.IsNullExpr:
		return s.operation(dialect.IsNull, "", e.Expr)
	case *ast.IsTruthExpr:
		return s.operation(dialect.Logic, "", e.Expr)
	case *ast.BetweenExpr:
		return negated(e.Not, s.operation(dialect.Compare, "BETWEEN", operands...))
	case *ast.PatternLikeOrIlikeExpr:
		if !e.EscapeExplicit {
			return negated(e.Not, s.operation(dialect.Like, "LIKE", operands...))
		}
	case *ast.PatternInExpr:
		return negated(e.Not, s.outlineIn(e))
	case *ast.ExistsSubqueryExpr:
		return negated(e.Not, dialect.Expr{Op: dialect.Exists, Query: s.outlineQuery(queryOf(e.Sel))})
	case *ast.SubqueryExpr:
		return dialect.Expr{Op: dialect.ScalarSubquery, Query: s.outlineQuery(queryOf(e))}
	case *ast.CompareSubqueryExpr, *ast.WindowFuncExpr:
		known = false
	case *ast.AggregateFuncExpr, *ast.FuncCallExpr:
		return s.outlineCall(e, operands)
	}
	if !known { // it still shows its subqueries
		return s.operation(dialect.Unknown, "", operands...)
	}
	return s.operation(dialect.Call, "", operands...)
}

func (s *statement) outlineOperator(e *ast.BinaryOperationExpr) dialect.Expr {
	if operator, compares := comparisons[e.Op]; compares {
		return s.operation(dialect.Compare, operator, e.L, e.R)
	}
	switch e.Op {
	case opcode.LogicAnd:
		return s.operation(dialect.Logic, "AND", e.L, e.R)
	case opcode.LogicOr:
		return s.operation(dialect.Logic, "", e.L, e.R)
	case opcode.Plus:
		return dialect.AddOrSubtract(s.outlineExpr(e.L), "+", s.outlineExpr(e.R))
	case opcode.Minus:
		return dialect.AddOrSubtract(s.outlineExpr(e.L), "-", s.outlineExpr(e.R))
	case opcode.Mul:
		return s.operation(dialect.Product, "", e.L, e.R)
	default:
		return s.operation(dialect.Call, "", e.L, e.R)
	}
}

func (s *statement) outlineIn(e *ast.PatternInExpr) dialect.Expr {
	subquery := e.Sel
	if len(e.List) == 1 { // the servers read x IN ((SELECT …)) as x IN (SELECT …)
		if inner, ok := withoutParentheses(e.List[0]).(*ast.SubqueryExpr); ok {
			subquery = inner
		}
	}
	if subquery != nil {
		return dialect.Expr{Op: dialect.InSubquery, Args: []dialect.Expr{s.outlineExpr(e.Expr)}, Query: s.outlineQuery(queryOf(subquery))}
	}
	return s.operation(dialect.Compare, "IN", append([]ast.ExprNode{e.Expr}, e.List...)...)
}

func (s *statement) outlineCall(call ast.ExprNode, arguments []ast.ExprNode) dialect.Expr {
	name := s.functionOf(call)
	_, isAggregate := call.(*ast.AggregateFuncExpr)
	switch op, isKnown := dialect.Aggregates[name]; {
	case name == "count" && s.tokens.are(s.tokenOf(call)+2, "*"):
		return dialect.Expr{Op: dialect.Count}
	case isKnown && isAggregate && len(arguments) == 1:
		return s.operation(op, "", arguments...)
	case textFunctions[name] && len(arguments) == 1:
		return s.operation(dialect.TextFunction, "", arguments...)
	case name == "rollup" || !Dialect{}.AllowsFunction(name): // a stored function may read tables
		return s.operation(dialect.Unknown, "", arguments...)
	}
	return s.operation(dialect.Call, "", arguments...)
}
