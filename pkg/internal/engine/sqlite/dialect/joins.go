package dialect

import (
	"slices"

	"github.com/sqlc-dev/meyer/ast"
	"github.com/sqlc-dev/meyer/parser"
)

// joinKeys holds the names that a query compares with other columns.
type joinKeys struct {
	names set
	// natural is set when a join leaves its keys unsaid.
	natural bool
}

// equate notes the two sides of an equality, if both are columns.
func (k *joinKeys) equate(x, y ast.Expr) {
	if left, right := columnName(x), columnName(y); left != nil && right != nil {
		k.names[Fold(left.Name)], k.names[Fold(right.Name)] = true, true
	}
}

func columnName(expr ast.Expr) *ast.Ident {
	switch e := expr.(type) {
	case *ast.Ident:
		return e
	case *ast.QualifiedRef:
		return e.Parts[len(e.Parts)-1]
	case *ast.ParenExpr:
		return columnName(e.X)
	}
	return nil
}

// needsIndex reports whether a view computes a column that the query joins on.
// Merged into the query, such a view has no index for the join, and the engine
// would compute a pseudonym for every pair of rows. Kept apart, it gets one.
func (k *joinKeys) needsIndex(view string) bool {
	if len(k.names) == 0 && !k.natural {
		return false
	}
	tree, _ := parser.ParseStatement(view)
	query, ok := tree.(*ast.SelectStmt)
	if !ok {
		return false
	}
	core, ok := query.Cores[0].(*ast.SelectQuery)
	return ok && slices.ContainsFunc(core.Columns, func(column *ast.ResultColumn) bool {
		return column.Alias != nil && columnName(column.Expr) == nil && (k.natural || k.names[Fold(column.Alias.Name)])
	})
}

// followAliases widens the keys to every column that is mentioned, if one of
// them is a name that the query gave.
func (k *joinKeys) followAliases(declared, mentioned set) {
	for name := range k.names {
		if declared[name] {
			k.names = mentioned
			return
		}
	}
}
