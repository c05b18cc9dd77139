package dialect

import (
	"strings"

	"github.com/sqlc-dev/meyer/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// fromItem reports the table that an item of FROM names, and whether that
// leaves nothing of the item to walk.
func (w *walker) fromItem(item *ast.TableRef, at place) (done bool) {
	if item.IndexedBy != nil {
		w.refuse("INDEXED BY", "leave it out, since a dataset has no indexes of its own")
	}
	for _, key := range item.Using {
		w.keys.addEquality(key, key)
	}
	if item.Name != nil {
		w.tableOrCall(item.Name, item.HasArgs, len(item.Args), aliasClause(item, item.Name), at)
		return false
	}
	name, depth := parenthesised(item)
	if name == nil || item.Join == nil && item.Alias == nil {
		return false
	}
	// Here the engine drops an alias that stands inside the parentheses, so
	// they are replaced with the name.
	first := w.index(name.Pos()) - depth
	last := w.index(item.List[0].End())
	w.table(name, dialect.Span{Start: w.tokens[first].Pos, End: w.tokens[last].End}, aliasClause(item, name), at)
	rest := *item
	rest.List = nil
	w.walk(&rest, at)
	return true
}

// parenthesised finds a table that stands alone in parentheses, and counts them.
func parenthesised(item *ast.TableRef) (name *ast.QualifiedName, depth int) {
	for len(item.List) == 1 {
		item, depth = item.List[0], depth+1
		if item.On != nil || item.Using != nil || item.IndexedBy != nil || item.HasArgs {
			return nil, 0
		}
	}
	return item.Name, depth
}

func aliasClause(item *ast.TableRef, name *ast.QualifiedName) string {
	if item.Alias != nil {
		return ""
	}
	return " AS " + sqltext.QuoteName(name.Name.Name)
}

func pathOf(name *ast.QualifiedName) []string {
	if name.Schema == nil {
		return []string{sqltext.Fold(name.Name.Name)}
	}
	return []string{sqltext.Fold(name.Schema.Name), sqltext.Fold(name.Name.Name)}
}

// tableOrCall reports a name after FROM, JOIN or IN.
func (w *walker) tableOrCall(name *ast.QualifiedName, called bool, arguments int, after string, at place) {
	if !called {
		w.table(name, spanOf(name), after, at)
		return
	}
	function := strings.Join(pathOf(name), ".")
	w.tableFunctions[function] = true
	switch {
	case arguments == 0: // after IN, the engine would read a table of that name
		w.refuse("a table function with no arguments", "")
	case function == "generate_series":
		w.refuse("generate_series, which SQLite's library lacks,", "count with a recursive CTE")
	}
}

func (w *walker) table(name *ast.QualifiedName, span dialect.Span, after string, at place) {
	path := pathOf(name)
	w.facts.Tables = append(w.facts.Tables, dialect.TableRef{Path: path, CTE: at.scope.binds(path), Span: span, After: after})
	w.tableInExpression = w.tableInExpression || at.inExpression
}
