package dialect

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// Outline implements dialect.Statement.
func (s *statement) Outline() *dialect.Select { return outlineQuery(s.query) }

func outlineQuery(q *ast.SelectStmt) *dialect.Select {
	s := &dialect.Select{Incomplete: q.Larg != nil || len(q.ValuesLists) > 0 || len(q.WindowClause) > 0, Grouped: len(q.GroupClause) > 0}
	s.Distinct, s.Limited = len(q.DistinctClause) > 0, q.LimitCount != nil || q.LimitOffset != nil
	for _, node := range q.WithClause.GetCtes() {
		if cte := node.GetCommonTableExpr(); cte.Ctequery.GetSelectStmt() != nil {
			body := outlineQuery(cte.Ctequery.GetSelectStmt())
			body.CTEName, body.Renames = cte.Ctename, stringsOf(cte.Aliascolnames)
			s.CTEsAndBranches = append(s.CTEsAndBranches, body)
		}
	}
	if q.Larg != nil {
		s.Union, s.Distinct = q.Op == ast.SetOperation_SETOP_UNION && !s.Limited && len(q.SortClause) == 0, !q.All
		s.CTEsAndBranches = append(s.CTEsAndBranches, outlineQuery(q.Larg), outlineQuery(q.Rarg))
	}
	for _, item := range q.FromClause {
		outlineSource(s, item)
	}
	if q.WhereClause != nil {
		s.Where = outlineExpr(q.WhereClause).Conjuncts()
	}
	if q.HavingClause != nil {
		s.Having = outlineExpr(q.HavingClause).Conjuncts()
	}
	for _, target := range q.TargetList {
		s.AddOutput(outlineExpr(target.GetResTarget().Val), target.GetResTarget().Name)
		s.OtherColumns = s.OtherColumns || expandsRow(target.GetResTarget().Val)
	}
	for _, key := range slices.Concat(q.GroupClause, q.SortClause, q.DistinctClause) {
		if order := key.GetSortBy(); order != nil && len(order.UseOp) == 0 {
			key = order.Node
		}
		// A plain DISTINCT is one empty node.
		if key.GetNode() != nil {
			s.Outputs = append(s.Outputs, outlineExpr(key))
		}
	}
	s.EndsInBarrier = q.LimitCount == nil && q.LimitOffset != nil && outlineExpr(q.LimitOffset).IsNumber("0")
	for _, count := range []*ast.Node{q.LimitCount, q.LimitOffset} {
		if count != nil {
			s.Outputs = append(s.Outputs, dialect.LimitOrOffset(outlineExpr(count)))
		}
	}
	return s
}

// expandsRow recognises (row).*
func expandsRow(item *ast.Node) bool {
	return slices.ContainsFunc(item.GetAIndirection().GetIndirection(), func(step *ast.Node) bool { return step.GetAStar() != nil })
}

func stringsOf(names []*ast.Node) (texts []string) {
	for _, name := range names {
		texts = append(texts, stringOf(name))
	}
	return texts
}

func outlineSource(s *dialect.Select, item *ast.Node) {
	switch n := item.GetNode().(type) {
	case *ast.Node_RangeVar:
		source := dialect.Source{Alias: n.RangeVar.Relname, NameOffset: int(n.RangeVar.Location)}
		if alias := n.RangeVar.Alias; alias != nil {
			source.Alias, s.Incomplete = alias.Aliasname, s.Incomplete || len(alias.Colnames) > 0
		}
		s.Sources = append(s.Sources, source)
	case *ast.Node_RangeSubselect:
		query := outlineQuery(n.RangeSubselect.Subquery.GetSelectStmt())
		query.Renames = stringsOf(n.RangeSubselect.Alias.GetColnames())
		s.Sources = append(s.Sources, dialect.Source{Alias: n.RangeSubselect.Alias.GetAliasname(), NameOffset: -1, Query: query})
	case *ast.Node_JoinExpr:
		join := n.JoinExpr
		s.Incomplete = s.Incomplete || join.IsNatural || join.Alias != nil || join.JoinUsingAlias != nil
		s.HasOuterJoin = s.HasOuterJoin || join.Jointype != ast.JoinType_JOIN_INNER
		outlineSource(s, join.Larg)
		outlineSource(s, join.Rarg)
		if join.Quals != nil {
			s.On = append(s.On, outlineExpr(join.Quals))
		}
		s.Using = append(s.Using, stringsOf(join.UsingClause)...)
	case *ast.Node_RangeFunction:
		// Its arguments are computed for the rows of the sources before it.
		s.Sources = append(s.Sources, dialect.Source{Alias: n.RangeFunction.Alias.GetAliasname(), NameOffset: -1})
		s.Incomplete = s.Incomplete || n.RangeFunction.Alias == nil
	default:
		s.Incomplete = true
	}
}
