package dialect

import (
	"slices"

	"github.com/sqlc-dev/darkwing/ast"
)

// unnamedSubquery starts the name that the engine gives to a subquery without an alias.
const unnamedSubquery = "unnamed_subquery"

// notePassingStar takes the query of a CTE or of a subquery in FROM, and the names that the text gives its columns.
// A star that only hands columns on under their own names reads none: the outer query does, by name or by a star of its own.
// That lets a view leave out the other columns, whose masks the engine would take long to plan.
func (w *walker) notePassingStar(query ast.QueryNode, columnAliases []string) {
	s, ok := query.(*ast.SelectNode)
	if !ok || len(columnAliases) > 0 || len(s.SelectList) == 0 || readsOutputsByPosition(s) {
		return
	}
	// A column is renamed if one before it has its name, so the star must come first and cover one table.
	switch s.FromTable.(type) {
	case *ast.BaseTableRef, *ast.SubqueryRef:
		if star, ok := s.SelectList[0].(*ast.StarExpression); ok && !star.Columns && star.GetAlias() == "" && isBare(star) {
			w.passingStars[star] = true
		}
	}
}

func readsOutputsByPosition(s *ast.SelectNode) bool {
	isNoLimit := func(m ast.ResultModifier) bool { _, ok := m.(*ast.LimitModifier); return !ok }
	return slices.ContainsFunc(s.Modifiers, isNoLimit) || len(s.GroupExpressions) > 0 || s.AggregateHandling == ast.ForceAggregates
}

func isBare(star *ast.StarExpression) bool {
	return star.Expr == nil && star.RelationName == "" &&
		len(star.ExcludeList)+len(star.QualifiedExcludeList)+len(star.ReplaceList)+len(star.RenameList) == 0
}
