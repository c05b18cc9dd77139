package dialect

import (
	"maps"
	"slices"
	"strings"

	"github.com/sqlc-dev/zetajones/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// walker gathers the facts of a query. It goes on below a construct that it
// refuses, because an operator's own SQL may use one.
type walker struct {
	statement
	functions, columns set
	// rows holds the range variables of tables. One that is also in alone, the
	// names written with no qualifier or field, may stand for a whole row.
	rows, alone set
}

func walkQuery(src source, query *ast.Query) *statement {
	w := &walker{statement: statement{sql: src.sql}, functions: set{}, columns: set{}, rows: set{}, alone: set{}}
	if src.hasHint() {
		w.refuse("a hint", "")
	}
	w.walk(query, scope{})
	w.facts.Functions = slices.Sorted(maps.Keys(w.functions))
	w.facts.Columns = slices.Sorted(maps.Keys(w.columns))
	for name := range w.rows {
		w.facts.AllColumns = w.facts.AllColumns || w.alone[name]
	}
	return &w.statement
}

func (w *walker) refuse(what, instead string) {
	if construct := (dialect.Unsupported{What: what, Instead: instead}); !slices.Contains(w.facts.Unsupported, construct) {
		w.facts.Unsupported = append(w.facts.Unsupported, construct)
	}
}

func (w *walker) addColumns(identifiers ...*ast.Identifier) {
	for _, identifier := range identifiers {
		w.columns[fold(identifier.Name)] = true
	}
}

func (w *walker) walk(node ast.Node, at scope) {
	if construct, allowed := judge(node); !allowed {
		w.refuse(construct.What, construct.Instead)
	}
	// named is a child that names something other than a column.
	var named ast.Node
	switch n := node.(type) {
	case *ast.Query:
		w.query(n, at)
		return
	case *ast.Select:
		w.selection(n, at)
		return
	case *ast.Alias:
		return
	case *ast.LimitOffset, *ast.WindowFrame:
		at.ranges = nil // they take constants
	case *ast.TableClause:
		w.facts.AllColumns = true
		if path, ok := n.Table.(*ast.PathExpression); ok {
			w.path(path, &ast.Alias{Identifier: path.Names[0]}, at.seeing(nil)) // it takes no alias
			return
		}
	case *ast.FunctionCall:
		name := functionName(n.Function)
		w.functions[name], named = true, n.Function
		if name == "count" && len(n.Args) == 1 {
			w.count(n, at)
			return
		}
	case *ast.TVF:
		w.facts.TableFunctions, named = append(w.facts.TableFunctions, functionName(n.Name)), n.Name
	case *ast.SimpleType:
		w.facts.Types, named = append(w.facts.Types, fold(strings.Join(spell(n.Name), "."))), n.Name
	case *ast.NamedArgument:
		named = n.Name
	case *ast.SelectAs:
		if n.TypeName != nil {
			w.refuse("SELECT AS with a type's name", "write SELECT AS STRUCT")
		}
	case *ast.ParameterExpr:
		w.facts.Parameters++
		return
	case *ast.Star, *ast.StarWithModifiers, *ast.DotStar, *ast.DotStarWithModifiers, *ast.PivotClause, *ast.UnpivotClause:
		w.facts.AllColumns = true
	case *ast.PathExpression:
		if len(n.Names) == 1 {
			w.alone[fold(n.Names[0].Name)] = true
		}
	case *ast.Identifier:
		w.addColumns(n)
	}
	for _, child := range node.Children() {
		if child != named {
			w.walk(child, at)
		}
	}
}

// count walks a call of count, whose star reads no column.
func (w *walker) count(call *ast.FunctionCall, at scope) {
	for _, child := range call.Children() {
		if _, star := child.(*ast.Star); !star && child != ast.Node(call.Function) {
			w.walk(child, at)
		}
	}
}

// functionName drops the prefix SAFE, which only turns errors into NULL. Any
// qualifier that is not one of the engine's own names a user's dataset.
func functionName(path *ast.PathExpression) string {
	parts := spell(path)
	if len(parts) > 1 && fold(parts[0]) == "safe" {
		parts = parts[1:]
	}
	name := strings.Join(parts, ".")
	switch dotsQuoted := strings.Count(name, ".") >= len(parts); {
	case dotsQuoted && functions[name]:
		return Dialect{}.Quote(name) // `net.host` may be a user's function in a dataset named net
	case !dotsQuoted && (len(parts) == 1 || namespaces[fold(parts[0])]):
		return fold(name)
	}
	return name
}
