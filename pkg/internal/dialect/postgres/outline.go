package postgres

import (
	"slices"
	"strconv"

	"github.com/sqlc-dev/oliphant/ast"

	"warehouse-mcp/pkg/internal/dialect"
	"warehouse-mcp/pkg/internal/schema"
)

var (
	// A domain or an extension's type may bring operators of its own.
	ordinaryTypes = []string{
		"smallint", "integer", "bigint", "numeric", "real", "double precision", "boolean", "text", "character varying", "character",
		"date", "timestamp without time zone", "timestamp with time zone", "uuid",
	}
	comparisons = []string{"=", "<>", "<", "<=", ">", ">="}
)

// Ordinary implements dialect.Comparer.
func (Dialect) Ordinary(t schema.Type) bool { return slices.Contains(ordinaryTypes, t.Name) }

// UnboundedDecimals implements dialect.Comparer. numeric holds 131,072 digits.
func (Dialect) UnboundedDecimals() bool { return true }

// JoinsSubqueries implements dialect.Comparer.
func (Dialect) JoinsSubqueries() bool { return false }

// Bytewise implements dialect.Comparer.
func (Dialect) Bytewise(expr string) string { return "(" + expr + ` COLLATE pg_catalog."C")` }

// Outline implements dialect.Outlined.
func (s *statement) Outline() *dialect.Select { return outlineQuery(s.query) }

func outlineQuery(q *ast.SelectStmt) *dialect.Select {
	s := &dialect.Select{Odd: q.Larg != nil || len(q.ValuesLists) > 0 || len(q.WindowClause) > 0, Grouped: len(q.GroupClause) > 0}
	for _, cte := range q.WithClause.GetCtes() {
		if body := cte.GetCommonTableExpr().Ctequery.GetSelectStmt(); body != nil {
			s.Inner = append(s.Inner, outlineQuery(body))
		}
	}
	if q.Larg != nil {
		s.Inner = append(s.Inner, outlineQuery(q.Larg), outlineQuery(q.Rarg))
	}
	for _, item := range q.FromClause {
		outlineSource(s, item)
	}
	if q.WhereClause != nil {
		s.Where = sketch(q.WhereClause).Conjuncts()
	}
	if q.HavingClause != nil {
		s.Having = sketch(q.HavingClause).Conjuncts()
	}
	for _, target := range q.TargetList {
		s.AddOutput(sketch(target.GetResTarget().Val), target.GetResTarget().Name)
	}
	for _, key := range slices.Concat(q.GroupClause, q.SortClause, q.DistinctClause) {
		if order := key.GetSortBy(); order != nil && len(order.UseOp) == 0 {
			key = order.Node
		}
		// A plain DISTINCT is one empty node.
		if key.GetNode() != nil {
			s.Outputs = append(s.Outputs, sketch(key))
		}
	}
	for _, count := range []*ast.Node{q.LimitCount, q.LimitOffset} {
		if count != nil {
			s.Outputs = append(s.Outputs, dialect.RowCount(sketch(count)))
		}
	}
	return s
}

func outlineSource(s *dialect.Select, item *ast.Node) {
	switch n := item.GetNode().(type) {
	case *ast.Node_RangeVar:
		source := dialect.Source{Alias: n.RangeVar.Relname, At: int(n.RangeVar.Location)}
		if alias := n.RangeVar.Alias; alias != nil {
			source.Alias, s.Odd = alias.Aliasname, s.Odd || len(alias.Colnames) > 0
		}
		s.Sources = append(s.Sources, source)
	case *ast.Node_RangeSubselect:
		query := outlineQuery(n.RangeSubselect.Subquery.GetSelectStmt())
		s.Sources = append(s.Sources, dialect.Source{Alias: n.RangeSubselect.Alias.GetAliasname(), At: -1, Query: query})
	case *ast.Node_JoinExpr:
		join := n.JoinExpr
		s.Odd = s.Odd || join.IsNatural || join.Alias != nil || join.JoinUsingAlias != nil
		outlineSource(s, join.Larg)
		outlineSource(s, join.Rarg)
		if join.Quals != nil {
			s.On = append(s.On, sketch(join.Quals))
		}
		for _, name := range join.UsingClause {
			s.Using = append(s.Using, stringOf(name))
		}
	case *ast.Node_RangeFunction:
		// Its arguments are computed for the rows of the sources before it.
		s.Sources = append(s.Sources, dialect.Source{Alias: n.RangeFunction.Alias.GetAliasname(), At: -1})
		s.Odd = s.Odd || n.RangeFunction.Alias == nil
	default:
		s.Odd = true
	}
}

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
		return dialect.Expr{Op: dialect.Literal, Bound: true, SQL: "$" + strconv.Itoa(int(n.ParamRef.Number)), Value: schema.Value{Type: schema.Type{Kind: schema.Text}}}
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
	case operator == "*":
		return over(dialect.Product, "", operation.Lexpr, operation.Rexpr)
	}
	return over(dialect.Call, "", operation.Lexpr, operation.Rexpr)
}

func sketchCall(call *ast.FuncCall) dialect.Expr {
	op, aggregates := dialect.Aggregates[qualified(call.Funcname)]
	switch {
	case call.Over != nil || call.AggFilter != nil || len(call.AggOrder) > 0:
		op = dialect.Unknown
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
