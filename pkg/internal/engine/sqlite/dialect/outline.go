package dialect

import (
	"slices"

	"github.com/sqlc-dev/meyer/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// Outline implements dialect.Statement.
func (s *statement) Outline() *dialect.Select { return outlineQuery(s.root) }

func nameKey(name *ast.Ident) string {
	if name == nil {
		return ""
	}
	return Dialect{}.ColumnKey(name.Name)
}

// isEmpty recognises the name "", which the outline would take for no name at all.
func isEmpty(name *ast.Ident) bool { return name != nil && name.Name == "" }

func outlineQuery(q *ast.SelectStmt) *dialect.Select {
	s := &dialect.Select{Incomplete: true}
	for _, core := range q.Cores {
		if query, ok := core.(*ast.SelectQuery); ok && len(q.Cores) == 1 {
			s = outlineSelect(query)
		} else if ok {
			s.CTEsAndBranches = append(s.CTEsAndBranches, outlineSelect(query))
		}
	}
	if last, ok := q.Cores[len(q.Cores)-1].(*ast.SelectQuery); ok && len(s.CTEsAndBranches) == len(q.Cores) {
		s.Union = last.Limit == nil && len(last.OrderBy) == 0
		for _, op := range q.Ops {
			s.Union, s.Distinct = s.Union && op.Op == "UNION", s.Distinct || !op.All
		}
	}
	if q.With != nil {
		for _, cte := range q.With.CTEs {
			body := outlineQuery(cte.Select)
			body.CTEName = nameKey(cte.Name)
			for _, name := range cte.Columns {
				body.Renames = append(body.Renames, nameKey(name))
			}
			body.Incomplete = body.Incomplete || isEmpty(cte.Name) || slices.ContainsFunc(cte.Columns, isEmpty)
			s.CTEsAndBranches = append(s.CTEsAndBranches, body)
		}
	}
	return s
}

func outlineSelect(q *ast.SelectQuery) *dialect.Select {
	s := &dialect.Select{Incomplete: len(q.Windows) > 0, Grouped: len(q.GroupBy) > 0}
	s.Distinct, s.Limited = q.Distinct == ast.DistinctDistinct, q.Limit != nil
	for _, item := range q.From {
		outlineSource(s, item)
	}
	if q.Where != nil {
		s.Where = outlineExpr(q.Where).Conjuncts()
	}
	if q.Having != nil {
		s.Having = outlineExpr(q.Having).Conjuncts()
	}
	for _, output := range q.Columns {
		s.AddOutput(outlineExpr(output.Expr), nameKey(output.Alias))
		s.Incomplete = s.Incomplete || isEmpty(output.Alias)
	}
	s.Outputs = append(s.Outputs, operation(dialect.Unknown, "", q.GroupBy...).Args...)
	for _, order := range q.OrderBy {
		s.Outputs = append(s.Outputs, outlineExpr(order.Expr))
	}
	if q.Limit != nil {
		signed, ok := q.Limit.Count.(*ast.UnaryExpr)
		s.EndsInBarrier = ok && outlineExpr(signed.X).IsNumber("1") && q.Limit.Offset != nil && outlineExpr(q.Limit.Offset).IsNumber("0")
		for _, count := range operation(dialect.Unknown, "", q.Limit.Count, q.Limit.Offset).Args {
			s.Outputs = append(s.Outputs, dialect.LimitOrOffset(count))
		}
	}
	return s
}

func outlineSource(s *dialect.Select, item *ast.TableRef) {
	source := dialect.Source{Alias: nameKey(item.Alias), NameOffset: -1}
	switch {
	case item.Select != nil:
		source.Query = outlineQuery(item.Select)
	case item.Name == nil || item.HasArgs:
		s.Incomplete = true
	case item.Alias == nil:
		source.Alias = nameKey(item.Name.Name)
		fallthrough
	default:
		source.NameOffset = item.Name.Name.Pos()
	}
	s.Sources = append(s.Sources, source)
	s.Incomplete = s.Incomplete || isEmpty(item.Alias) || item.Join != nil && item.Join.Type&ast.JoinNatural != 0
	s.HasOuterJoin = s.HasOuterJoin || item.Join != nil && item.Join.Type&(ast.JoinLeft|ast.JoinRight|ast.JoinOuter) != 0
	if item.On != nil {
		s.On = append(s.On, outlineExpr(item.On))
	}
	for _, name := range item.Using {
		s.Using = append(s.Using, nameKey(name))
	}
}
