package sqlite

import (
	"github.com/sqlc-dev/meyer/ast"

	"warehouse-mcp/pkg/internal/dialect"
	"warehouse-mcp/pkg/internal/schema"
)

var comparisons = map[ast.Operator]string{ast.OpEq: "=", ast.OpNe: "<>", ast.OpLt: "<", ast.OpLe: "<=", ast.OpGt: ">", ast.OpGe: ">="}

// Ordinary implements dialect.Comparer. The engine compares any two values.
func (Dialect) Ordinary(schema.Type) bool { return true }

// UnboundedDecimals implements dialect.Comparer. A sum of integers can overflow.
func (Dialect) UnboundedDecimals() bool { return false }

// JoinsSubqueries implements dialect.Comparer.
func (Dialect) JoinsSubqueries() bool { return false }

// Bytewise implements dialect.Comparer.
func (Dialect) Bytewise(expr string) string { return "(" + expr + " COLLATE BINARY)" }

// Outline implements dialect.Outlined.
func (s *statement) Outline() *dialect.Select { return outlineQuery(s.root) }

func nameKey(name *ast.Ident) string {
	if name == nil {
		return ""
	}
	return Dialect{}.ColumnKey(name.Name)
}

func outlineQuery(q *ast.SelectStmt) *dialect.Select {
	s := &dialect.Select{Odd: true}
	for _, core := range q.Cores {
		if query, ok := core.(*ast.SelectQuery); ok && len(q.Cores) == 1 {
			s = outlineSelect(query)
		} else if ok {
			s.Inner = append(s.Inner, outlineSelect(query))
		}
	}
	if q.With != nil {
		for _, cte := range q.With.CTEs {
			s.Inner = append(s.Inner, outlineQuery(cte.Select))
		}
	}
	return s
}

func outlineSelect(q *ast.SelectQuery) *dialect.Select {
	s := &dialect.Select{Odd: len(q.Windows) > 0, Grouped: len(q.GroupBy) > 0}
	for _, item := range q.From {
		outlineSource(s, item)
	}
	if q.Where != nil {
		s.Where = sketch(q.Where).Conjuncts()
	}
	if q.Having != nil {
		s.Having = sketch(q.Having).Conjuncts()
	}
	for _, output := range q.Columns {
		s.AddOutput(sketch(output.Expr), nameKey(output.Alias))
	}
	s.Outputs = append(s.Outputs, over(dialect.Unknown, "", q.GroupBy...).Args...)
	for _, order := range q.OrderBy {
		s.Outputs = append(s.Outputs, sketch(order.Expr))
	}
	if q.Limit != nil {
		for _, count := range over(dialect.Unknown, "", q.Limit.Count, q.Limit.Offset).Args {
			s.Outputs = append(s.Outputs, dialect.RowCount(count))
		}
	}
	return s
}

func outlineSource(s *dialect.Select, item *ast.TableRef) {
	source := dialect.Source{Alias: nameKey(item.Alias), At: -1}
	switch {
	case item.Select != nil:
		source.Query = outlineQuery(item.Select)
	case item.Name == nil || item.HasArgs:
		s.Odd = true
	case item.Alias == nil:
		source.Alias = nameKey(item.Name.Name)
		fallthrough
	default:
		source.At = item.Name.Name.Pos()
	}
	s.Sources = append(s.Sources, source)
	s.Odd = s.Odd || item.Join != nil && item.Join.Type&ast.JoinNatural != 0
	if item.On != nil {
		s.On = append(s.On, sketch(item.On))
	}
	for _, name := range item.Using {
		s.Using = append(s.Using, nameKey(name))
	}
}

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
	}
	list := over(dialect.Compare, "IN", append([]ast.Expr{e.X}, e.List...)...)
	if len(e.List) == 1 && list.Args[1].Op == dialect.Scalar {
		// The engine reads x IN ((SELECT …)) as x IN (SELECT …).
		list.Op, list.Query, list.Args = dialect.In, list.Args[1].Query, list.Args[:1]
	}
	return list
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
