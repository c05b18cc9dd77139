package dialect

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/zetajones/ast"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// nameList is a list of folded names that shares its tail. The empty list is nil.
type nameList struct {
	name string
	rest *nameList
}

func (n *nameList) with(name string) *nameList { return &nameList{sqltext.Fold(name), n} }

func (n *nameList) withAlias(alias *ast.Alias) *nameList {
	if alias == nil {
		return n
	}
	return n.with(alias.Identifier.Name)
}

func (n *nameList) has(name string) bool {
	for name = sqltext.Fold(name); n != nil; n = n.rest {
		if n.name == name {
			return true
		}
	}
	return false
}

// addedTo lists the names that were added to tail.
func (n *nameList) addedTo(tail *nameList) []string {
	var added []string
	for ; n != tail; n = n.rest {
		added = append(added, n.name)
	}
	return added
}

func (n *nameList) withAll(added []string) *nameList {
	for _, name := range added {
		n = &nameList{name, n}
	}
	return n
}

// scope is what a name in FROM can refer to, besides a table.
type scope struct {
	ctes *nameList
	// ranges holds the range variables: the aliases of FROM items. It may lack
	// one that the engine knows, which makes a path a table and has it refused.
	ranges *nameList
}

func (s scope) withRanges(ranges *nameList) scope { return scope{s.ctes, ranges} }

// query walks a query and each pipe operator after it.
func (w *walker) query(query *ast.Query, outer scope) {
	if query.WithClause != nil {
		outer = w.with(query.WithClause, outer)
	}
	ordering, piped := outer.ranges, outer.ranges
	switch body := query.QueryExpr.(type) {
	case *ast.Select:
		ordering = w.selection(body, outer)
	case *ast.FromQuery:
		w.facts.AllColumns = true
		piped = w.from(body.From.TableExpression, outer, outer.ranges)
	case *ast.AliasedQueryExpression:
		w.walk(body.Query, outer)
		piped = piped.withAlias(body.Alias)
	default:
		w.walk(body, outer)
	}
	for _, child := range query.Children() {
		if child != ast.Node(query.WithClause) && child != query.QueryExpr && !slices.Contains(query.PipeOperators, child) {
			w.walk(child, outer.withRanges(ordering))
		}
	}
	for _, operator := range query.PipeOperators {
		if with, ok := operator.(*ast.PipeWith); ok {
			outer = w.with(with.With, outer)
		} else {
			piped = w.pipe(operator, outer, piped)
		}
	}
}

// selection walks a SELECT, and returns the range variables that its clauses see.
func (w *walker) selection(selection *ast.Select, at scope) *nameList {
	if selection.From != nil {
		at.ranges = w.from(selection.From.TableExpression, at, at.ranges)
	}
	for _, child := range selection.Children() {
		if child != ast.Node(selection.From) {
			w.walk(child, at)
		}
	}
	return at.ranges
}

// with walks a WITH clause, and returns the scope that follows it. A definition
// sees the earlier ones, or with RECURSIVE all of them. It is never correlated.
func (w *walker) with(clause *ast.WithClause, at scope) scope {
	all := at.ctes
	for _, entry := range clause.Entries {
		if entry.AliasedQuery == nil {
			continue
		}
		name := entry.AliasedQuery.Identifier.Name
		if strings.Contains(name, ".") {
			w.refuse("a CTE name with a dot", "give it a plain name") // it could pass for a table's
		}
		all = all.with(name)
		w.facts.CTEs = append(w.facts.CTEs, name)
	}
	visible := at.ctes
	for _, entry := range clause.Entries {
		if clause.Recursive {
			visible = all
		}
		w.walk(entry, scope{ctes: visible})
		if entry.AliasedQuery != nil {
			visible = visible.with(entry.AliasedQuery.Identifier.Name)
		}
	}
	return scope{all, at.ranges}
}

// pipe walks an operator whose input has the given range variables, and returns
// those of its output.
func (w *walker) pipe(operator ast.Node, outer scope, input *nameList) *nameList {
	switch o := operator.(type) {
	case *ast.PipeJoin:
		return w.from(o.Join, outer, input)
	case *ast.PipeSetOperation:
		w.walk(o, outer)
		return outer.ranges
	}
	w.walk(operator, outer.withRanges(input))
	switch o := operator.(type) {
	case *ast.PipeWhere, *ast.PipeExtend, *ast.PipeWindow, *ast.PipeOrderBy, *ast.PipeLimitOffset, *ast.PipeDistinct, *ast.PipeRename:
		return input
	case *ast.PipeSet:
		// SET and DROP end a range variable that bears the column's name.
		if !slices.ContainsFunc(o.Items, func(item *ast.PipeSetItem) bool { return input.has(item.Column.Name) }) {
			return input
		}
	case *ast.PipeDrop:
		if !slices.ContainsFunc(o.ColumnList.Identifiers, func(column *ast.Identifier) bool { return input.has(column.Name) }) {
			return input
		}
	case *ast.PipeAs:
		return outer.ranges.withAlias(o.Alias)
	case *ast.PipePivot:
		return outer.ranges.withAlias(o.Pivot.Alias)
	case *ast.PipeUnpivot:
		return outer.ranges.withAlias(o.Unpivot.Alias)
	}
	return outer.ranges
}
