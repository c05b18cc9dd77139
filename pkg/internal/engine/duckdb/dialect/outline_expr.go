package dialect

import (
	"strconv"

	"github.com/sqlc-dev/darkwing/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

var (
	comparisons = map[ast.ExpressionType]string{
		ast.CompareEqual: "=", ast.CompareNotEqual: "<>", ast.CompareLessThan: "<", ast.CompareLessThanOrEqual: "<=",
		ast.CompareGreaterThan: ">", ast.CompareGreaterThanOrEqual: ">=",
	}
	literalKinds = map[string]schema.Kind{"date": schema.Date, "timestamp": schema.Timestamp, "timestamptz": schema.Instant, "uuid": schema.UUID}
)

func over(op dialect.Op, sql string, operands ...ast.Expr) dialect.Expr {
	e := dialect.Expr{Op: op, SQL: sql}
	for _, operand := range operands {
		if operand != nil {
			e.Args = append(e.Args, sketch(operand))
		}
	}
	return e
}

func sketch(expr ast.Expr) dialect.Expr {
	switch e := expr.(type) {
	case *ast.ColumnRefExpression:
		if names := e.ColumnNames; len(names) == 2 {
			return dialect.Expr{Op: dialect.Column, Qualifier: fold(names[0]), Name: fold(names[1])}
		} else if len(names) == 1 {
			return dialect.Expr{Op: dialect.Column, Name: fold(names[0])}
		}
	case *ast.StarExpression:
		if !e.Columns && e.Expr == nil && len(e.ReplaceList) == 0 {
			return dialect.Expr{Op: dialect.Star}
		}
	case *ast.ConstantExpression:
		return sketchConstant(e.Literal)
	case *ast.CastExpression:
		return sketchCast(e)
	case *ast.CollateExpression:
		return over(dialect.Call, "", e.Child)
	case *ast.ComparisonExpression:
		return over(dialect.Compare, comparisons[e.Type], e.Left, e.Right)
	case *ast.BetweenExpression:
		return over(dialect.Compare, "BETWEEN", e.Input, e.Lower, e.Upper)
	case *ast.ConjunctionExpression:
		if e.Type == ast.ConjunctionAnd {
			return over(dialect.Logic, "AND", e.Operands...)
		}
		return over(dialect.Logic, "", e.Operands...)
	case *ast.OperatorExpression:
		return sketchOperator(e)
	case *ast.FunctionExpression:
		return sketchCall(e)
	case *ast.SubqueryExpression:
		return sketchSubquery(e)
	case *ast.CaseExpression:
		operands := []ast.Expr{e.ElseExpr}
		for _, check := range e.CaseChecks {
			operands = append(operands, check.When, check.Then)
		}
		return over(dialect.Call, "", operands...)
	}
	return dialect.Expr{}
}

func sketchConstant(literal ast.Literal) dialect.Expr {
	switch literal.Kind {
	case ast.LiteralNull:
		return dialect.Expr{Op: dialect.Call}
	case ast.LiteralInteger, ast.LiteralNumeric:
		return dialect.Number(literal.Text)
	case ast.LiteralString:
		return dialect.Expr{Op: dialect.Literal, SQL: quoteText(literal.Text), Value: schema.Value{Type: schema.Type{Kind: schema.Text}, Text: literal.Text}}
	case ast.LiteralBoolean:
		if truth, err := strconv.ParseBool(literal.Text); err == nil {
			text := strconv.FormatBool(truth)
			return dialect.Expr{Op: dialect.Literal, SQL: text, Value: schema.Value{Type: schema.Type{Kind: schema.Bool}, Text: text}}
		}
	}
	return dialect.Expr{}
}

func sketchCast(e *ast.CastExpression) dialect.Expr {
	operand := sketch(e.Child)
	if t := e.CastType; t != nil && t.Schema == "" && len(t.Args) == 0 && operand.Op == dialect.Literal && operand.Value.Type.Kind == schema.Text {
		if kind, ok := literalKinds[fold(t.TypeName)]; ok {
			operand.SQL, operand.Value.Type.Kind = cast(operand.SQL, fold(t.TypeName)), kind
			return operand
		}
	}
	return dialect.Expr{Op: dialect.Call, Args: []dialect.Expr{operand}}
}

func sketchOperator(e *ast.OperatorExpression) dialect.Expr {
	switch e.Type {
	case ast.CompareIn:
		return over(dialect.Compare, "IN", e.Operands...)
	case ast.CompareNotIn:
		return over(dialect.Compare, "", e.Operands...)
	case ast.OperatorNot:
		return over(dialect.Logic, "", e.Operands...)
	case ast.OperatorIsNull, ast.OperatorIsNotNull:
		return over(dialect.IsNull, "", e.Operands...)
	default:
		return over(dialect.Call, "", e.Operands...)
	}
}

func sketchCall(call *ast.FunctionExpression) dialect.Expr {
	operands := make([]ast.Expr, len(call.Arguments))
	for i, argument := range call.Arguments {
		operands[i] = argument.Expr
	}
	name := fold(call.FunctionName)
	op, aggregates := dialect.Aggregates[name]
	switch {
	// A qualifier may be a column, which is then the first argument.
	case call.Schema != "" || len(call.Qualification) > 0 || call.Filter != nil || len(call.OrderBys) > 0 || call.ExportState:
		op = dialect.Unknown
	case (name == "+" || name == "-") && len(operands) == 2:
		return dialect.Sum(sketch(operands[0]), name, sketch(operands[1]))
	case name == "count_star":
		op = dialect.Count
	case name == "~~" && len(operands) == 2:
		return over(dialect.Like, "LIKE", operands...)
	case name == "!~~" && len(operands) == 2:
		op = dialect.Like
	case !aggregates || len(operands) != 1:
		op = dialect.Call
	}
	return over(op, "", operands...)
}

func sketchSubquery(subquery *ast.SubqueryExpression) dialect.Expr {
	e := over(dialect.Unknown, "", subquery.Child)
	e.Query = outlineQuery(subquery.Subquery.Node)
	switch subquery.SubqueryType {
	case ast.SubqueryScalar:
		e.Op = dialect.Scalar
	case ast.SubqueryExists:
		e.Op = dialect.Exists
	case ast.SubqueryAny:
		e.Op = dialect.In
	}
	return e
}
