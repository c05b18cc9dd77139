package dialect

import (
	"github.com/sqlc-dev/meyer/ast"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// scope is a WITH clause, in the chain that a table's name is looked up in.
// Every definition sees all of the clause's names, its own and later ones too,
// with or without RECURSIVE.
type scope struct {
	outer *scope
	names sqltext.Set
}

func (s *scope) with(clause *ast.With) *scope {
	if clause == nil {
		return s
	}
	inner := &scope{outer: s, names: sqltext.Set{}}
	for _, cte := range clause.CTEs {
		inner.names[sqltext.Fold(cte.Name.Name)] = true
	}
	return inner
}

// binds reports whether a CTE binds the folded path.
func (s *scope) binds(path []string) bool {
	for ; s != nil && len(path) == 1; s = s.outer {
		if s.names[path[0]] {
			return true
		}
	}
	return false
}
