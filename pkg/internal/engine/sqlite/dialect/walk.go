package dialect

import (
	"maps"
	"slices"
	"strings"

	"github.com/sqlc-dev/meyer/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// walker gathers a statement's facts.
type walker struct {
	*statement
	functions, tableFunctions, operators, types, columns set
	// declared holds the names that the text itself gives to columns.
	declared set
	// nestedTable is set when an expression reads a table.
	nestedTable bool
}

// place is where in the statement a node stands.
type place struct {
	scope        *scope
	inExpression bool
}

func walkQuery(s *statement, datasets dialect.Datasets) {
	w := &walker{statement: s, functions: set{}, tableFunctions: set{}, operators: set{}, types: set{}, columns: set{}, declared: set{}}
	s.keys.names = set{}
	w.walk(s.root, place{})
	s.keys.followAliases(w.declared, w.columns)
	w.checkRowID(datasets)
	w.checkTruthNames()
	sorted := func(names set) []string { return slices.Sorted(maps.Keys(names)) }
	s.facts.Functions, s.facts.TableFunctions = sorted(w.functions), sorted(w.tableFunctions)
	s.facts.Operators, s.facts.Types, s.facts.Columns = sorted(w.operators), sorted(w.types), sorted(w.columns)
}

func (w *walker) refuse(what, instead string) {
	w.facts.Unsupported = append(w.facts.Unsupported, dialect.Unsupported{What: what, Instead: instead})
}

// walk is the allow-list of syntax. A case that returns has walked its children.
func (w *walker) walk(node ast.Node, at place) {
	// labels are children that have the form of a column's name, and are not.
	var labels []*ast.Ident
	switch n := node.(type) {
	case *ast.SelectStmt:
		at.scope = at.scope.with(n.With)
	case *ast.CTE:
		labels = append([]*ast.Ident{n.Name}, n.Columns...)
		w.define(n)
	case *ast.ResultColumn:
		w.resultColumn(n, at)
		return
	case *ast.TableRef:
		labels = []*ast.Ident{n.Alias, n.IndexedBy}
		if w.fromItem(n, at) {
			return
		}
	case *ast.InExpr:
		if n.Table != nil {
			at.inExpression = true
			w.facts.AllColumns = w.facts.AllColumns || !n.HasArgs
			w.tableOrCall(n.Table, n.HasArgs, len(n.Args), "", at)
		}
	case *ast.Ident:
		w.columns[Fold(n.Name)] = true
	case *ast.QualifiedRef:
		labels = n.Parts[:len(n.Parts)-1]
	case *ast.Star:
		labels, w.facts.AllColumns = []*ast.Ident{n.Table}, true
	case *ast.JoinOperator:
		if n.Type&ast.JoinNatural != 0 {
			w.facts.AllColumns, w.keys.natural = true, true
		}
	case *ast.FuncCall:
		labels = []*ast.Ident{n.Name}
		w.call(Fold(n.Name.Name))
		if sums[Fold(n.Name.Name)] && len(n.Args) == 1 {
			w.addends = append(w.addends, addends(n.Args[0])...)
		}
	case *ast.LikeExpr:
		labels, w.operators[Fold(n.Op.Name)] = []*ast.Ident{n.Op}, true
	case *ast.BinaryExpr:
		w.operators[Fold(n.Op.String())] = true
		if n.Op == ast.OpEq {
			w.keys.equate(n.X, n.Y)
		}
	case *ast.IsExpr:
		w.keys.equate(n.X, n.Y)
	case *ast.UnaryExpr:
		w.operators[Fold(n.Op.String())] = true
	case *ast.TypeName:
		w.types[Affinity(n.Name)] = true
	case *ast.CollateExpr:
		labels = []*ast.Ident{n.Name}
	case *ast.WindowDef:
		labels = []*ast.Ident{n.Name, n.Base}
	case *ast.BindParam:
		w.facts.Parameters++
	case *ast.QualifiedName: // its parent has reported it
		return
	case *ast.With, *ast.SelectQuery, *ast.ValuesClause, *ast.OrderingTerm, *ast.Limit, *ast.FrameBound,
		*ast.Literal, *ast.ParenExpr, *ast.VectorExpr, *ast.NullCheckExpr, *ast.BetweenExpr,
		*ast.CaseExpr, *ast.CaseWhen, *ast.CastExpr, *ast.ExistsExpr, *ast.SubqueryExpr:
	case *ast.RaiseExpr:
		w.refuse("RAISE", "")
	default:
		w.refuse("syntax that the gateway does not know", "")
	}
	if _, isExpression := node.(ast.Expr); isExpression {
		at.inExpression = true
	}
	for _, child := range node.Children() {
		if name, isName := child.(*ast.Ident); !isName || !slices.Contains(labels, name) {
			w.walk(child, at)
		}
	}
}

func (w *walker) define(cte *ast.CTE) {
	w.definitions = append(w.definitions, cte.Name)
	w.facts.CTEs = append(w.facts.CTEs, cte.Name.Name)
	for _, column := range cte.Columns {
		w.declared[Fold(column.Name)] = true
	}
}

func (w *walker) resultColumn(column *ast.ResultColumn, at place) {
	tables, addends := len(w.facts.Tables), len(w.addends)
	w.walk(column.Expr, at)
	if column.Alias != nil {
		w.declared[Fold(column.Alias.Name)] = true
	} else if len(w.facts.Tables) > tables || len(w.addends) > addends || w.declaresWithin(column) {
		w.unnamed = append(w.unnamed, column)
	}
}

func (w *walker) declaresWithin(column *ast.ResultColumn) bool {
	return len(w.definitions) > 0 && w.definitions[len(w.definitions)-1].Pos() >= column.Pos()
}

func (w *walker) call(name string) {
	w.functions[name] = true
	if strings.HasPrefix(name, dialect.ReservedPrefix) {
		w.refuse("a function whose name starts with "+dialect.ReservedPrefix, "")
	}
}
