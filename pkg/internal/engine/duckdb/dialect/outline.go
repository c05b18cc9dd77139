package dialect

import (
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Outline implements dialect.Statement. In a text that runs unedited, all
// references to a dataset share one view, so nothing may be decided for just one.
func (s *statement) Outline() *dialect.Select {
	if s.mustRunUnedited {
		return &dialect.Select{Incomplete: true}
	}
	return outlineQuery(s.root)
}

func outlineQuery(query ast.QueryNode) *dialect.Select {
	s := &dialect.Select{Incomplete: true}
	for _, entry := range query.CTEMapRef().Entries {
		body := outlineQuery(entry.CTE.Query)
		body.CTEName, body.Renames = sqltext.Fold(entry.Name), folded(entry.CTE.Aliases)
		s.CTEsAndBranches = append(s.CTEsAndBranches, body)
	}
	switch q := query.(type) {
	case *ast.SetOperationNode:
		s.Union, s.Distinct = q.SetOpType == ast.SetOpUnion && len(q.Modifiers) == 0, !q.SetOpAll
		for _, branch := range q.Inputs {
			s.CTEsAndBranches = append(s.CTEsAndBranches, outlineQuery(branch))
		}
	case *ast.SelectNode:
		outlineSelect(s, q)
	}
	return s
}

func outlineSelect(s *dialect.Select, q *ast.SelectNode) {
	s.Incomplete = q.Sample != nil
	s.Grouped = len(q.GroupExpressions)+len(q.GroupSets) > 0 || q.AggregateHandling == ast.ForceAggregates
	outlineSource(s, q.FromTable)
	if q.Where != nil {
		s.Where = outlineExpr(q.Where).Conjuncts()
	}
	if q.Having != nil {
		s.Having = outlineExpr(q.Having).Conjuncts()
	}
	if q.Qualify != nil {
		s.On = append(s.On, operation(dialect.Unknown, "", q.Qualify))
	}
	for _, output := range q.SelectList {
		if star, ok := output.(*ast.StarExpression); ok && declaresAliases(star) {
			s.Incomplete = true
		}
		s.AddOutput(outlineExpr(output), sqltext.Fold(output.GetAlias()))
		s.OtherColumns = s.OtherColumns || !isPlainStar(output) && mayExpand(output)
	}
	s.Outputs = append(s.Outputs, operation(dialect.Unknown, "", q.GroupExpressions...).Args...)
	for _, modifier := range q.Modifiers {
		switch m := modifier.(type) {
		case *ast.DistinctModifier:
			s.Distinct = true
			s.Outputs = append(s.Outputs, operation(dialect.Unknown, "", m.DistinctOnTargets...).Args...)
		case *ast.OrderModifier:
			for _, order := range m.Orders {
				s.Outputs = append(s.Outputs, outlineExpr(order.Expression))
			}
		case *ast.LimitModifier:
			s.Limited, s.Incomplete = true, s.Incomplete || m.LimitType == ast.LimitPercentage
			s.EndsInBarrier = m.Limit == nil && m.Offset != nil && outlineExpr(m.Offset).IsNumber("0")
			for _, count := range operation(dialect.Unknown, "", m.Limit, m.Offset).Args {
				s.Outputs = append(s.Outputs, dialect.LimitOrOffset(count))
			}
		default:
			s.Incomplete = true
		}
	}
}

// declaresAliases recognises a star that gives names which the outline does not list: * REPLACE (1 / n AS id), t.* AS x
func declaresAliases(star *ast.StarExpression) bool {
	return len(star.RenameList)+len(star.ReplaceList) > 0 || star.Columns || star.GetAlias() != ""
}

func isPlainStar(item ast.Expr) bool {
	star, ok := item.(*ast.StarExpression)
	return ok && !star.Columns && star.Expr == nil && !strings.Contains(star.RelationName, ".") &&
		len(star.ExcludeList)+len(star.QualifiedExcludeList)+len(star.ReplaceList)+len(star.RenameList) == 0
}

// mayExpand reports whether an item may give several columns, whatever its alias: min(COLUMNS(*)), unnest({'id': n})
func mayExpand(node ast.Node) (expands bool) {
	switch n := node.(type) {
	case *ast.SelectStatement:
		return false
	case *ast.StarExpression:
		return true
	case *ast.FunctionExpression:
		if name := sqltext.Fold(n.FunctionName); name == "unnest" || name == "unlist" {
			return true
		}
	}
	eachChild(node, func(child ast.Node) { expands = expands || mayExpand(child) })
	return expands
}

func folded(names []string) (keys []string) {
	for _, name := range names {
		keys = append(keys, sqltext.Fold(name))
	}
	return keys
}

func outlineSource(s *dialect.Select, item ast.TableRef) {
	switch ref := item.(type) {
	case nil, *ast.EmptyTableRef:
	case *ast.BaseTableRef:
		alias := ref.Alias
		if alias == "" {
			alias = ref.TableName
		}
		s.Incomplete = s.Incomplete || ref.Sample != nil || ref.At != nil || len(ref.ColumnNameAlias) > 0
		s.Sources = append(s.Sources, dialect.Source{Alias: sqltext.Fold(alias), NameOffset: ref.Pos()})
	case *ast.SubqueryRef:
		s.Incomplete = s.Incomplete || ref.Sample != nil || ref.Alias == ""
		query := outlineQuery(ref.Subquery.Node)
		query.Renames = folded(ref.ColumnNameAlias)
		s.Sources = append(s.Sources, dialect.Source{Alias: sqltext.Fold(ref.Alias), NameOffset: -1, Query: query})
	case *ast.JoinRef:
		plain := (ref.RefType == ast.JoinRefRegular || ref.RefType == ast.JoinRefCross) &&
			ref.JoinType != ast.JoinSemi && ref.JoinType != ast.JoinAnti
		s.Incomplete = s.Incomplete || !plain || ref.Sample != nil || ref.Alias != "" || len(ref.ColumnNameAlias) > 0
		s.HasOuterJoin = s.HasOuterJoin || ref.JoinType != ast.JoinInner
		outlineSource(s, ref.Left)
		outlineSource(s, ref.Right)
		if ref.Condition != nil {
			s.On = append(s.On, outlineExpr(ref.Condition))
		}
		s.Using = append(s.Using, folded(ref.UsingColumns)...)
	default:
		s.Incomplete = true
	}
}
