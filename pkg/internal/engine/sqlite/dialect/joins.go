package dialect

import (
	"slices"

	"github.com/sqlc-dev/meyer/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// joinKeys holds the names that a query compares with other columns.
type joinKeys struct {
	names sqltext.Set
	// natural is set when a NATURAL join has keys that the text does not name.
	natural bool
}

// addEquality notes the two sides of an equality, if both are columns.
func (k *joinKeys) addEquality(x, y ast.Expr) {
	if left, right := columnName(x), columnName(y); left != nil && right != nil {
		k.names[sqltext.Fold(left.Name)], k.names[sqltext.Fold(right.Name)] = true, true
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
// Flattened into the query, such a view has no index for the join, and the engine would
// compute a pseudonym for every pair of rows. Behind a barrier, it gets an automatic index.
func (k *joinKeys) needsIndex(view dialect.View) bool {
	return slices.ContainsFunc(view.Computed, func(name string) bool { return k.natural || k.names[sqltext.Fold(name)] })
}

// followAliases widens the keys to every column that is mentioned, if one of
// them is an alias, which could stand for any of them.
func (k *joinKeys) followAliases(declared, mentioned sqltext.Set) {
	for name := range k.names {
		if declared[name] {
			k.names = mentioned
			return
		}
	}
}
