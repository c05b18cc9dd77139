package dialect

import (
	"slices"

	"github.com/sqlc-dev/meyer/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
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
func (k *joinKeys) needsIndex(view dialect.View) bool {
	return slices.ContainsFunc(view.Computed, func(name string) bool { return k.natural || k.names[Fold(name)] })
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
