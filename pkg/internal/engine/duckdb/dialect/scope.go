package dialect

import (
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// clause is one WITH clause.
type clause struct {
	// span covers its definitions.
	span ast.Span
	// positions gives the place of each name among the definitions.
	positions map[string]int
	// readsOuterCTE is set when a definition reads a CTE of an enclosing clause.
	readsOuterCTE bool
}

// scope is one link in the chain that a table's name is looked up in. Just one
// of clause, recursive and fence is set.
type scope struct {
	outer *scope
	// Of clause, only the first visible definitions are in scope: the engine has no forward
	// references, with or without RECURSIVE.
	clause  *clause
	visible int
	// recursive is the name of the CTE whose last UNION branch this is.
	recursive     string
	pivotBoundary pivotBoundary
}

func (s *scope) defining() bool { return s.clause != nil && s.visible < len(s.clause.positions) }

func (s *scope) binds(name string) bool {
	if s.clause == nil {
		return s.recursive != "" && s.recursive == name
	}
	position, declared := s.clause.positions[name]
	return declared && position < s.visible
}

// with walks a WITH clause's definitions and gives the place that follows them.
func (w *walker) with(entries []ast.CTEMapEntry, at place) place {
	if len(entries) == 0 {
		return at
	}
	c := &clause{
		span:      ast.Span{Start: entries[0].CTE.Pos(), End: entries[len(entries)-1].CTE.End()},
		positions: map[string]int{},
	}
	for i, entry := range entries {
		c.positions[sqltext.Fold(entry.Name)] = i
		w.checkDefinition(entry, i)
		w.ctes.AddFolded(entry.Name)
		w.declare(entry.Name, entry.CTE.Aliases)
		w.notePassingStar(entry.CTE.Query, entry.CTE.Aliases)
	}
	outer := at.scope
	for i, entry := range entries {
		at.scope = &scope{outer: outer, clause: c, visible: i}
		w.walk(entry.CTE, at)
	}
	at.scope = &scope{outer: outer, clause: c, visible: len(entries)}
	return at
}

// checkDefinition refuses a CTE that the engine might not know by that name.
func (w *walker) checkDefinition(entry ast.CTEMapEntry, position int) {
	first := w.src.index(entry.CTE.Pos())
	// In WITH a AS (…) (WITH b AS (…) …) the parser keeps both, but the engine drops b.
	if position > 0 && w.src.at(first-1).Text != "," {
		w.refuse("a WITH clause directly inside another", "one WITH clause that holds all the definitions")
	}
	if entry.Name == "" || unquote(w.src.at(first)) != entry.Name || strings.ContainsFunc(entry.Name, isWideSpace) {
		w.refuse("a CTE name that is empty or holds escapes or unusual spaces", "a plain name")
	}
}

// recursive shows a CTE's own name to its last branch only. In the branches
// before that, the name is a table's.
func (w *walker) recursive(node *ast.RecursiveCTENode, at place) {
	inside := at
	inside.scope = &scope{outer: at.scope, recursive: sqltext.Fold(node.CTEName)}
	eachChild(node, func(child ast.Node) {
		if child == ast.Node(node.Right) {
			w.walk(child, inside)
		} else {
			w.walk(child, at)
		}
	})
}

// resolve reports whether a CTE binds the folded path.
func (w *walker) resolve(path []string, from *scope) bool {
	recurring := len(path) == 2 && path[0] == "recurring"
	if len(path) != 1 && !recurring {
		return false
	}
	binder := from
	for binder != nil && !binder.binds(path[len(path)-1]) {
		binder = binder.outer
	}
	if binder == nil || recurring && binder.recursive == "" {
		return false
	}
	for s := from; s != binder; s = s.outer {
		if s.defining() {
			s.clause.readsOuterCTE = true
		}
		if s.pivotBoundary.hides(binder) {
			w.refusePivotScope()
		}
	}
	return true
}
