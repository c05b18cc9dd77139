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
	// A computed timestamp counts as a date, since the server compares any two
	// of date, timestamp and timestamptz without converting either.
	currentTimes = map[ast.SQLValueFunctionOp]string{
		ast.SQLValueFunctionOp_SVFOP_CURRENT_DATE:      "CURRENT_DATE",
		ast.SQLValueFunctionOp_SVFOP_CURRENT_TIMESTAMP: "CURRENT_TIMESTAMP",
	}
	// shortInterval cannot take a date of our era out of range.
	shortInterval = regexp.MustCompile(`^[0-9]{1,3} ?(second|minute|hour|day|week|month|year)s?$`)
)

func operation(op dialect.Op, sql string, operands ...*ast.Node) dialect.Expr {
	return dialect.Operation(op, sql, operands, outlineExpr)
}

// outlineExpr gives an Unknown for any node that it does not list.
func outlineExpr(node *ast.Node) dialect.Expr {
	switch n := node.GetNode().(type) {
	case *ast.Node_ColumnRef:
		return outlineColumn(n.ColumnRef.Fields)
	case *ast.Node_AConst:
		literal := outlineConstant(n.AConst)
		literal.Offset = int(n.AConst.Location)
		return literal
	case *ast.Node_ParamRef:
		return dialect.ValidConstant("$"+strconv.Itoa(int(n.ParamRef.Number)), schema.Text)
	case *ast.Node_SqlvalueFunction:
		if now, ok := currentTimes[n.SqlvalueFunction.Op]; ok {
			return dialect.ValidConstant(now, schema.Date)
		}
	case *ast.Node_TypeCast:
		return outlineCast(n.TypeCast)
	case *ast.Node_AExpr:
		return outlineOperator(n.AExpr)
	case *ast.Node_BoolExpr:
		if n.BoolExpr.Boolop == ast.BoolExprType_AND_EXPR {
			return operation(dialect.Logic, "AND", n.BoolExpr.Args...)
		}
		return operation(dialect.Logic, "", n.BoolExpr.Args...)
	case *ast.Node_NullTest:
		return operation(dialect.IsNull, "", n.NullTest.Arg)
	case *ast.Node_FuncCall:
		return outlineCall(n.FuncCall)
	case *ast.Node_SubLink:
		return outlineSubquery(n.SubLink)
	case *ast.Node_CoalesceExpr:
		return operation(dialect.Call, "", n.CoalesceExpr.Args...)
	case *ast.Node_CaseExpr:
		return operation(dialect.Call, "", append([]*ast.Node{n.CaseExpr.Arg, n.CaseExpr.Defresult}, n.CaseExpr.Args...)...)
	case *ast.Node_CaseWhen:
		return operation(dialect.Call, "", n.CaseWhen.Expr, n.CaseWhen.Result)
	}
	return dialect.Expr{}
}

func outlineColumn(fields []*ast.Node) dialect.Expr {
	// The guard has checked that the table's name alone means the same as sales.orders does.
	fields = fields[max(0, len(fields)-2):]
	switch {
	case fields[0].GetAStar() != nil:
		return dialect.Expr{Op: dialect.Star}
	case fields[len(fields)-1].GetAStar() != nil:
		return dialect.Expr{Op: dialect.Star, Qualifier: stringOf(fields[0])}
	case len(fields) == 2:
		return dialect.Expr{Op: dialect.Column, Qualifier: stringOf(fields[0]), Name: stringOf(fields[1])}
	}
	return dialect.Expr{Op: dialect.Column, Name: stringOf(fields[0])}
}

func outlineConstant(constant *ast.A_Const) dialect.Expr {
	switch {
	case constant.GetIval() != nil:
		return dialect.NumberLiteral(strconv.Itoa(int(constant.GetIval().Ival)))
	case constant.GetFval() != nil:
		return dialect.NumberLiteral(constant.GetFval().Fval)
	case constant.GetSval() != nil:
		text := constant.GetSval().Sval
		return dialect.StringLiteral(quoteText(text), text)
	case constant.GetBoolval() != nil:
		return dialect.BoolLiteral(constant.GetBoolval().Boolval)
	}
	return dialect.Expr{}
}

// outlineCast takes a string or a placeholder with a type, such as '2026-01-01'::date, for a literal.
func outlineCast(cast *ast.TypeCast) dialect.Expr {
	operand, name := outlineExpr(cast.Arg), qualified(cast.TypeName.Names)
	if !(Dialect{}).AllowsType(name) {
		// A domain's check may fail even on a constant.
		return dialect.Expr{Args: []dialect.Expr{operand}}
	}
	if operand.IsString() && hasNoModifiers(cast.TypeName) {
		for kind, typeName := range typeOfKind {
			if typeName == name {
				operand.SQL, operand.Value.Type.Kind = operand.SQL+"::pg_catalog."+name, kind
				return operand
			}
		}
	}
	return dialect.Expr{Op: dialect.Call, Args: []dialect.Expr{operand}}
}

func outlineOperator(node *ast.A_Expr) dialect.Expr {
	operator := qualified(node.Name)
	listed := append([]*ast.Node{node.Lexpr}, node.Rexpr.GetList().GetItems()...)
	switch kind := node.Kind; {
	case kind == ast.A_Expr_Kind_AEXPR_IN && slices.ContainsFunc(listed, isComputed):
		// The server would convert the column to the list's widest type, which may fail: day IN (now(), now())
		return operation(dialect.Unknown, "", listed...)
	case kind == ast.A_Expr_Kind_AEXPR_IN && operator == "=":
		return operation(dialect.Compare, "IN", listed...)
	case kind == ast.A_Expr_Kind_AEXPR_BETWEEN:
		return operation(dialect.Compare, "BETWEEN", listed...)
	case kind == ast.A_Expr_Kind_AEXPR_IN, kind == ast.A_Expr_Kind_AEXPR_NOT_BETWEEN:
		return operation(dialect.Compare, "", listed...)
	case kind == ast.A_Expr_Kind_AEXPR_LIKE && operator == "~~":
		return operation(dialect.Like, "LIKE", node.Lexpr, node.Rexpr)
	case kind == ast.A_Expr_Kind_AEXPR_LIKE:
		return operation(dialect.Like, "", node.Lexpr, node.Rexpr)
	case kind == ast.A_Expr_Kind_AEXPR_OP && !operators[operator]:
		return operation(dialect.Unknown, "", node.Lexpr, node.Rexpr)
	case kind != ast.A_Expr_Kind_AEXPR_OP || node.Lexpr == nil:
	case slices.Contains(comparisons, operator):
		return operation(dialect.Compare, operator, node.Lexpr, node.Rexpr)
	case operator == "+" || operator == "-":
		return outlineSum(node.Lexpr, operator, node.Rexpr)
	case operator == "*":
		return operation(dialect.Product, "", node.Lexpr, node.Rexpr)
	}
	return operation(dialect.Call, "", node.Lexpr, node.Rexpr)
}

func outlineCall(call *ast.FuncCall) dialect.Expr {
	name := qualified(call.Funcname)
	op, aggregates := dialect.Aggregates[name]
	switch {
	case call.Over != nil || call.AggFilter != nil || len(call.AggOrder) > 0:
		op = dialect.Unknown
	case name == "now" && len(call.Args) == 0:
		return dialect.ValidConstant("CURRENT_TIMESTAMP", schema.Date)
	case isSafeTextFunction(name, call.Args):
		return operation(dialect.TextFunction, "", call.Args[0])
	case !aggregates || len(call.Args) != 1 && (op != dialect.Count || !call.AggStar):
		op = dialect.Call
	}
	return operation(op, "", call.Args...)
}

func outlineSubquery(link *ast.SubLink) dialect.Expr {
	e := operation(dialect.Unknown, "", link.Testexpr)
	e.Query = outlineQuery(link.Subselect.GetSelectStmt())
	switch kind := link.SubLinkType; {
	case kind == ast.SubLinkType_EXPR_SUBLINK:
		e.Op = dialect.ScalarSubquery
	case kind == ast.SubLinkType_EXISTS_SUBLINK:
		e.Op = dialect.Exists
	case kind == ast.SubLinkType_ANY_SUBLINK && (len(link.OperName) == 0 || slices.Contains(comparisons, qualified(link.OperName))):
		e.Op = dialect.InSubquery
	}
	return e
}

// outlineSum also takes a date that is shifted once for a constant: now() - interval '7 days'
func outlineSum(left *ast.Node, operator string, right *ast.Node) dialect.Expr {
	base, step := outlineExpr(left), outlineExpr(right)
	if left.GetAExpr() != nil || base.Op != dialect.Literal || base.Value.Type.Kind != schema.Date {
		return dialect.AddOrSubtract(base, operator, step)
	}
	if date, err := schema.Parse(base.Value.Text, base.Value.Type); !base.KnownValid && (err != nil || date.Text != base.Value.Text) {
		return dialect.AddOrSubtract(base, operator, step)
	}
	cast, days := right.GetTypeCast(), right.GetAConst().GetIval()
	switch interval := cast.GetArg().GetAConst().GetSval().GetSval(); {
	case days != nil && 0 <= days.Ival && days.Ival < 10_000:
	case shortInterval.MatchString(interval) && qualified(cast.TypeName.Names) == "interval" && hasNoModifiers(cast.TypeName):
		step.SQL = quoteText(interval) + "::pg_catalog.interval"
	default:
		return dialect.AddOrSubtract(base, operator, step)
	}
	return dialect.ValidConstant("("+base.SQL+" "+operator+" "+step.SQL+")", schema.Date)
}

func isComputed(node *ast.Node) bool {
	return node.GetAExpr() != nil || node.GetSqlvalueFunction() != nil || node.GetFuncCall() != nil && len(node.GetFuncCall().Args) == 0
}

// isSafeTextFunction recognises the calls that cannot fail on any text. substr(title, 1, -1) can.
func isSafeTextFunction(name string, args []*ast.Node) bool {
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

// hasNoModifiers reports whether a type has no length, precision or array bounds.
func hasNoModifiers(name *ast.TypeName) bool { return len(name.Typmods)+len(name.ArrayBounds) == 0 }
