package dialect

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/sqlc-dev/oliphant/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

var (
	comparisons = []string{"=", "<>", "<", "<=", ">", ">="}
	// A moment that is computed counts as a date, since the server compares any
	// two kinds of moment without converting either.
	clocks = map[ast.SQLValueFunctionOp]string{
		ast.SQLValueFunctionOp_SVFOP_CURRENT_DATE:      "CURRENT_DATE",
		ast.SQLValueFunctionOp_SVFOP_CURRENT_TIMESTAMP: "CURRENT_TIMESTAMP",
	}
	// shortInterval takes no moment of our era out of range.
	shortInterval = regexp.MustCompile(`^[0-9]{1,3} ?(second|minute|hour|day|week|month|year)s?$`)
)

func over(op dialect.Op, sql string, operands ...*ast.Node) dialect.Expr {
	e := dialect.Expr{Op: op, SQL: sql, Args: make([]dialect.Expr, 0, len(operands))}
	for _, operand := range operands {
		if operand != nil {
			e.Args = append(e.Args, sketch(operand))
		}
	}
	return e
}

func sketch(node *ast.Node) dialect.Expr {
	switch n := node.GetNode().(type) {
	case *ast.Node_ColumnRef:
		return sketchColumn(n.ColumnRef.Fields)
	case *ast.Node_AConst:
		return sketchConstant(n.AConst)
	case *ast.Node_ParamRef:
		return dialect.Constant("$"+strconv.Itoa(int(n.ParamRef.Number)), schema.Text)
	case *ast.Node_SqlvalueFunction:
		if now, ok := clocks[n.SqlvalueFunction.Op]; ok {
			return dialect.Constant(now, schema.Date)
		}
	case *ast.Node_TypeCast:
		return sketchCast(n.TypeCast)
	case *ast.Node_AExpr:
		return sketchOperation(n.AExpr)
	case *ast.Node_BoolExpr:
		if n.BoolExpr.Boolop == ast.BoolExprType_AND_EXPR {
			return over(dialect.Logic, "AND", n.BoolExpr.Args...)
		}
		return over(dialect.Logic, "", n.BoolExpr.Args...)
	case *ast.Node_NullTest:
		return over(dialect.IsNull, "", n.NullTest.Arg)
	case *ast.Node_FuncCall:
		return sketchCall(n.FuncCall)
	case *ast.Node_SubLink:
		return sketchSubquery(n.SubLink)
	case *ast.Node_CoalesceExpr:
		return over(dialect.Call, "", n.CoalesceExpr.Args...)
	case *ast.Node_CaseExpr:
		return over(dialect.Call, "", append([]*ast.Node{n.CaseExpr.Arg, n.CaseExpr.Defresult}, n.CaseExpr.Args...)...)
	case *ast.Node_CaseWhen:
		return over(dialect.Call, "", n.CaseWhen.Expr, n.CaseWhen.Result)
	}
	return dialect.Expr{}
}

func sketchColumn(fields []*ast.Node) dialect.Expr {
	switch {
	case len(fields) > 2:
		return dialect.Expr{}
	case fields[len(fields)-1].GetAStar() != nil:
		return dialect.Expr{Op: dialect.Star}
	case len(fields) == 2:
		return dialect.Expr{Op: dialect.Column, Qualifier: stringOf(fields[0]), Name: stringOf(fields[1])}
	}
	return dialect.Expr{Op: dialect.Column, Name: stringOf(fields[0])}
}

func sketchConstant(constant *ast.A_Const) dialect.Expr {
	switch {
	case constant.GetIval() != nil:
		return dialect.Number(strconv.Itoa(int(constant.GetIval().Ival)))
	case constant.GetFval() != nil:
		return dialect.Number(constant.GetFval().Fval)
	case constant.GetSval() != nil:
		text := constant.GetSval().Sval
		return dialect.Expr{Op: dialect.Literal, SQL: quoteText(text), Value: schema.Value{Type: schema.Type{Kind: schema.Text}, Text: text}}
	case constant.GetBoolval() != nil:
		text := strconv.FormatBool(constant.GetBoolval().Boolval)
		return dialect.Expr{Op: dialect.Literal, SQL: text, Value: schema.Value{Type: schema.Type{Kind: schema.Bool}, Text: text}}
	}
	return dialect.Expr{}
}

// sketchCast knows a string or a placeholder that is given a type.
func sketchCast(cast *ast.TypeCast) dialect.Expr {
	operand, name := sketch(cast.Arg), qualified(cast.TypeName.Names)
	if operand.Op == dialect.Literal && operand.Value.Type.Kind == schema.Text && len(cast.TypeName.Typmods)+len(cast.TypeName.ArrayBounds) == 0 {
		for kind, typeName := range typeOfKind {
			if typeName == name {
				operand.SQL, operand.Value.Type.Kind = operand.SQL+"::pg_catalog."+name, kind
				return operand
			}
		}
	}
	return dialect.Expr{Op: dialect.Call, Args: []dialect.Expr{operand}}
}

func sketchOperation(operation *ast.A_Expr) dialect.Expr {
	operator := qualified(operation.Name)
	listed := append([]*ast.Node{operation.Lexpr}, operation.Rexpr.GetList().GetItems()...)
	switch kind := operation.Kind; {
	case kind == ast.A_Expr_Kind_AEXPR_IN && slices.ContainsFunc(listed, isComputed):
		// The server would convert the column to the list's widest type.
		return over(dialect.Unknown, "", listed...)
	case kind == ast.A_Expr_Kind_AEXPR_IN && operator == "=":
		return over(dialect.Compare, "IN", listed...)
	case kind == ast.A_Expr_Kind_AEXPR_BETWEEN:
		return over(dialect.Compare, "BETWEEN", listed...)
	case kind == ast.A_Expr_Kind_AEXPR_IN, kind == ast.A_Expr_Kind_AEXPR_NOT_BETWEEN:
		return over(dialect.Compare, "", listed...)
	case kind == ast.A_Expr_Kind_AEXPR_LIKE && operator == "~~":
		return over(dialect.Like, "LIKE", operation.Lexpr, operation.Rexpr)
	case kind == ast.A_Expr_Kind_AEXPR_LIKE:
		return over(dialect.Like, "", operation.Lexpr, operation.Rexpr)
	case kind != ast.A_Expr_Kind_AEXPR_OP || operation.Lexpr == nil:
	case slices.Contains(comparisons, operator):
		return over(dialect.Compare, operator, operation.Lexpr, operation.Rexpr)
	case operator == "+" || operator == "-":
		return sketchSum(operation.Lexpr, operator, operation.Rexpr)
	case operator == "*":
		return over(dialect.Product, "", operation.Lexpr, operation.Rexpr)
	}
	return over(dialect.Call, "", operation.Lexpr, operation.Rexpr)
}

func sketchCall(call *ast.FuncCall) dialect.Expr {
	name := qualified(call.Funcname)
	op, aggregates := dialect.Aggregates[name]
	switch {
	case call.Over != nil || call.AggFilter != nil || len(call.AggOrder) > 0:
		op = dialect.Unknown
	case name == "now" && len(call.Args) == 0:
		return dialect.Constant("CURRENT_TIMESTAMP", schema.Date)
	case takesAnyText(name, call.Args):
		return over(dialect.OfText, "", call.Args[0])
	case !aggregates || len(call.Args) != 1 && (op != dialect.Count || !call.AggStar):
		op = dialect.Call
	}
	return over(op, "", call.Args...)
}

func sketchSubquery(link *ast.SubLink) dialect.Expr {
	e := over(dialect.Unknown, "", link.Testexpr)
	e.Query = outlineQuery(link.Subselect.GetSelectStmt())
	switch kind := link.SubLinkType; {
	case kind == ast.SubLinkType_EXPR_SUBLINK:
		e.Op = dialect.Scalar
	case kind == ast.SubLinkType_EXISTS_SUBLINK:
		e.Op = dialect.Exists
	case kind == ast.SubLinkType_ANY_SUBLINK && (len(link.OperName) == 0 || slices.Contains(comparisons, qualified(link.OperName))):
		e.Op = dialect.In
	}
	return e
}

// sketchSum also knows a moment that is moved once, as in now() - interval '7 days'.
func sketchSum(left *ast.Node, operator string, right *ast.Node) dialect.Expr {
	moment, step := sketch(left), sketch(right)
	if left.GetAExpr() != nil || moment.Op != dialect.Literal || moment.Value.Type.Kind != schema.Date {
		return dialect.Sum(moment, operator, step)
	}
	if date, err := schema.Parse(moment.Value.Text, moment.Value.Type); !moment.Vouched && (err != nil || date.Text != moment.Value.Text) {
		return dialect.Sum(moment, operator, step)
	}
	cast, days := right.GetTypeCast(), right.GetAConst().GetIval()
	switch interval := cast.GetArg().GetAConst().GetSval().GetSval(); {
	case days != nil && 0 <= days.Ival && days.Ival < 10_000:
	case shortInterval.MatchString(interval) && qualified(cast.TypeName.Names) == "interval" && len(cast.TypeName.Typmods)+len(cast.TypeName.ArrayBounds) == 0:
		step.SQL = quoteText(interval) + "::pg_catalog.interval"
	default:
		return dialect.Sum(moment, operator, step)
	}
	return dialect.Constant("("+moment.SQL+" "+operator+" "+step.SQL+")", schema.Date)
}

func isComputed(node *ast.Node) bool {
	return node.GetAExpr() != nil || node.GetSqlvalueFunction() != nil || node.GetFuncCall() != nil && len(node.GetFuncCall().Args) == 0
}

// takesAnyText knows the calls on text that no value can fail.
func takesAnyText(name string, args []*ast.Node) bool {
	isCount := func(arg *ast.Node) bool {
		return arg.GetAConst().GetIval() != nil && arg.GetAConst().GetIval().Ival >= 0
	}
	switch name {
	case "lower", "upper":
		return len(args) == 1
	case "left", "right":
		return len(args) == 2 && isCount(args[1])
	case "substring", "substr":
		return len(args) == 3 && isCount(args[1]) && isCount(args[2])
	}
	return false
}
