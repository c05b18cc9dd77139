package dialect

import (
	"slices"
	"strconv"

	"github.com/sqlc-dev/darkwing/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

var (
	comparisons = map[ast.ExpressionType]string{
		ast.CompareEqual: "=", ast.CompareNotEqual: "<>", ast.CompareLessThan: "<", ast.CompareLessThanOrEqual: "<=",
		ast.CompareGreaterThan: ">", ast.CompareGreaterThanOrEqual: ">=",
	}
	literalKinds = map[string]schema.Kind{
		"date": schema.Date, "timestamp": schema.Timestamp, "timestamptz": schema.Instant, "uuid": schema.UUID,
	}
	textFunctionArguments = map[string]int{"lower": 1, "upper": 1, "left": 2, "right": 2, "substring": 3, "substr": 3}
	// placeholderKinds are further casts that no bound value fails. A wide decimal's may overflow.
	placeholderKinds = map[string]schema.Kind{"hugeint": schema.Integer, "boolean": schema.Bool}
)

func operation(op dialect.Op, sql string, operands ...ast.Expr) dialect.Expr {
	return dialect.Operation(op, sql, operands, outlineExpr)
}

// outlineExpr gives an Unknown for any node that it does not list.
func outlineExpr(expr ast.Expr) dialect.Expr {
	switch e := expr.(type) {
	case *ast.ColumnRefExpression:
		if names := e.ColumnNames; len(names) == 2 {
			return dialect.Expr{Op: dialect.Column, Qualifier: sqltext.Fold(names[0]), Name: sqltext.Fold(names[1])}
		} else if len(names) == 1 {
			return dialect.Expr{Op: dialect.Column, Name: sqltext.Fold(names[0])}
		}
	case *ast.StarExpression:
		if !e.Columns && e.Expr == nil && len(e.ReplaceList) == 0 {
			return dialect.Expr{Op: dialect.Star, Qualifier: sqltext.Fold(e.RelationName)}
		}
	case *ast.ConstantExpression:
		literal := outlineConstant(e.Literal)
		literal.Offset = e.Pos()
		return literal
	case *ast.CastExpression:
		return outlineCast(e)
	case *ast.CollateExpression:
		return operation(dialect.Call, "", e.Child)
	case *ast.ComparisonExpression:
		return operation(dialect.Compare, comparisons[e.Type], e.Left, e.Right)
	case *ast.BetweenExpression:
		return operation(dialect.Compare, "BETWEEN", e.Input, e.Lower, e.Upper)
	case *ast.ConjunctionExpression:
		if e.Type == ast.ConjunctionAnd {
			return operation(dialect.Logic, "AND", e.Operands...)
		}
		return operation(dialect.Logic, "", e.Operands...)
	case *ast.OperatorExpression:
		return outlineOperator(e)
	case *ast.FunctionExpression:
		return outlineCall(e)
	case *ast.SubqueryExpression:
		return outlineSubquery(e)
	case *ast.CaseExpression:
		operands := []ast.Expr{e.ElseExpr}
		for _, check := range e.CaseChecks {
			operands = append(operands, check.When, check.Then)
		}
		return operation(dialect.Call, "", operands...)
	}
	return dialect.Expr{}
}

func outlineConstant(literal ast.Literal) dialect.Expr {
	switch literal.Kind {
	case ast.LiteralNull:
		return dialect.Expr{Op: dialect.Call}
	case ast.LiteralInteger, ast.LiteralNumeric:
		return dialect.NumberLiteral(literal.Text)
	case ast.LiteralString:
		return dialect.StringLiteral(sqltext.QuoteString(literal.Text), literal.Text)
	case ast.LiteralBoolean:
		if truth, err := strconv.ParseBool(literal.Text); err == nil {
			return dialect.BoolLiteral(truth)
		}
	}
	return dialect.Expr{}
}

// outlineCast takes a string with a type, such as DATE '2026-01-01', for a literal.
func outlineCast(e *ast.CastExpression) dialect.Expr {
	operand := outlineExpr(e.Child)
	if t := e.CastType; t != nil && t.Schema == "" && len(t.Args) == 0 && operand.IsString() {
		kind, ok := literalKinds[sqltext.Fold(t.TypeName)]
		if !ok && operand.KnownValid {
			kind, ok = placeholderKinds[sqltext.Fold(t.TypeName)]
		}
		if ok {
			operand.SQL, operand.Value.Type.Kind = sqltext.Cast(operand.SQL, sqltext.Fold(t.TypeName)), kind
			return operand
		}
	}
	return dialect.Expr{Op: dialect.Call, Args: []dialect.Expr{operand}}
}

func outlineOperator(e *ast.OperatorExpression) dialect.Expr {
	switch e.Type {
	case ast.CompareIn:
		return operation(dialect.Compare, "IN", e.Operands...)
	case ast.CompareNotIn:
		return operation(dialect.Compare, "", e.Operands...)
	case ast.OperatorNot:
		return operation(dialect.Logic, "", e.Operands...)
	case ast.OperatorIsNull, ast.OperatorIsNotNull:
		return operation(dialect.IsNull, "", e.Operands...)
	default:
		return operation(dialect.Call, "", e.Operands...)
	}
}

func outlineCall(call *ast.FunctionExpression) dialect.Expr {
	operands := make([]ast.Expr, len(call.Arguments))
	for i, argument := range call.Arguments {
		operands[i] = argument.Expr
	}
	name := sqltext.Fold(call.FunctionName)
	op, aggregates := dialect.Aggregates[name]
	switch {
	// A qualifier may be a column, which is then the first argument: title.lower()
	case call.Schema != "" || len(call.Qualification) > 0 || call.Filter != nil || len(call.OrderBys) > 0 || call.ExportState:
		op = dialect.Unknown
	case (name == "+" || name == "-") && len(operands) == 2:
		return dialect.AddOrSubtract(outlineExpr(operands[0]), name, outlineExpr(operands[1]))
	case isSafeTextFunction(name, operands):
		return operation(dialect.TextFunction, "", operands[0])
	case name == "*" && len(operands) == 2:
		op = dialect.Product
	case name == "getvariable" && len(operands) == 1 && outlineExpr(operands[0]).IsString():
		// The guard keeps it from callers, so it is a placeholder.
		return dialect.ValidConstant(name+"("+outlineExpr(operands[0]).SQL+")", schema.Text)
	case name == "count_star":
		op = dialect.Count
	case name == "~~" && len(operands) == 2:
		return operation(dialect.Like, "LIKE", operands...)
	case name == "!~~" && len(operands) == 2:
		op = dialect.Like
	case !aggregates || len(operands) != 1:
		op = dialect.Call
	}
	return operation(op, "", operands...)
}

// isSafeTextFunction recognises the calls that cannot fail on any text. One with a position past 32 bits can.
func isSafeTextFunction(name string, args []ast.Expr) bool {
	const maxDigits = 8
	isNoCount := func(arg ast.Expr) bool {
		constant, ok := arg.(*ast.ConstantExpression)
		return !ok || constant.Literal.Kind != ast.LiteralInteger || len(constant.Literal.Text) > maxDigits
	}
	return len(args) > 0 && len(args) == textFunctionArguments[name] && !slices.ContainsFunc(args[1:], isNoCount)
}

func outlineSubquery(subquery *ast.SubqueryExpression) dialect.Expr {
	e := operation(dialect.Unknown, "", subquery.Child)
	e.Query = outlineQuery(subquery.Subquery.Node)
	switch subquery.SubqueryType {
	case ast.SubqueryScalar:
		e.Op = dialect.ScalarSubquery
	case ast.SubqueryExists:
		e.Op = dialect.Exists
	case ast.SubqueryAny:
		e.Op = dialect.InSubquery
	}
	return e
}
