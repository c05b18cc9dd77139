package dialect

import (
	"reflect"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// place is the context in which a node is walked.
type place struct {
	scope *scope
	from  *dialect.FromScope
	// inExpression is set at any depth below an expression, and inColumnName below
	// one whose text names a column.
	inExpression, inColumnName bool
	// inInnerColumnName is set where that column is not one of the result's own.
	inInnerColumnName bool
}

type visit struct {
	node ast.Node
	at   place
}

// walker gathers the facts of one query.
type walker struct {
	src   source
	facts dialect.Facts
	// seen keeps the walk linear where the parser shares a subtree, as it does
	// for the operand of CASE.
	seen map[visit]bool

	functions, tableFunctions, operators, types, columns, ctes sqltext.Set
	// relations and aliases hold the names that the text gives to tables and
	// to columns.
	relations, aliases sqltext.Set
	// references and qualifiedCalls wait until all of those names are known.
	references     [][]string
	qualifiedCalls []call
	longReferences []longReference
	// passingStars is described at notePassingStar.
	passingStars map[*ast.StarExpression]bool

	// tableAt finds an entry of facts.Tables by the start of its span.
	tableAt map[int]int
	// tablesWithoutPosition counts the tables that the parser gave no position.
	tablesWithoutPosition int
	// tableKeywords holds the offset of each TABLE that was parsed as FROM, and
	// whether a reference has claimed it.
	tableKeywords map[int]bool

	root   ast.Node
	placed *ast.SelectStatement
	assemblyNeeds
}

func newWalker(src source) *walker {
	return &walker{
		src: src, seen: map[visit]bool{}, tableAt: map[int]int{}, assemblyNeeds: assemblyNeeds{pivotClauses: map[*clause]bool{}},
		functions: sqltext.Set{}, tableFunctions: sqltext.Set{}, operators: sqltext.Set{}, types: sqltext.Set{},
		columns: sqltext.Set{}, ctes: sqltext.Set{}, relations: sqltext.Set{}, aliases: sqltext.Set{},
		passingStars: map[*ast.StarExpression]bool{},
	}
}

func walkQuery(src source, query *ast.SelectStatement) *walker {
	w := newWalker(src)
	w.root, w.placed = query.Node, query
	w.walk(query, place{})
	if w.tablesWithoutPosition == 0 {
		return w
	}
	if placed := walkWithTableAsFrom(src); placed != nil {
		return placed
	}
	w.refuse("this way of naming a table", "SELECT * FROM name")
	return w
}

func (w *walker) refuse(what, instead string) {
	if instead != "" {
		instead = "write " + instead
	}
	entry := dialect.Unsupported{What: what, Instead: instead}
	if !slices.Contains(w.facts.Unsupported, entry) {
		w.facts.Unsupported = append(w.facts.Unsupported, entry)
	}
}

// firstVisit marks a node as seen at a place.
func (w *walker) firstVisit(node ast.Node, at place) bool {
	key := visit{node, at}
	if w.seen[key] {
		return false
	}
	w.seen[key] = true
	return true
}

func (w *walker) walk(node ast.Node, at place) {
	if !w.firstVisit(node, at) {
		return
	}
	switch n := node.(type) {
	case ast.Expr:
		at.inExpression = true
		w.expression(n, at)
	case ast.QueryNode:
		w.query(n, at)
		return
	case ast.TableRef:
		w.from(n, at)
		return
	case *ast.OrderModifier:
		if isOrderByAll(n) {
			return
		}
	case *ast.SelectStatement, *ast.CommonTableExpr, *ast.DistinctModifier, *ast.LimitModifier, *ast.SampleOptions:
	case *ast.AtClause:
		w.refuse("AT (time travel)", "")
	default:
		w.refuseUnknown(node)
	}
	w.walkChildren(node, at)
}

func (w *walker) refuseUnknown(node ast.Node) {
	w.refuse("syntax of the kind "+reflect.TypeOf(node).Elem().Name(), "")
}

func (w *walker) walkChildren(node ast.Node, at place) {
	eachChild(node, func(child ast.Node) { w.walk(child, at) })
}

// eachChild finds a node's children by reflection, since the parser's own
// Children methods skip some. It leaves out WITH clauses, which open a scope.
func eachChild(node ast.Node, yield func(ast.Node)) {
	eachNodeIn(reflect.ValueOf(node).Elem(), yield)
}

func eachNodeIn(v reflect.Value, yield func(ast.Node)) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		if v.IsNil() {
			return
		}
		if node, ok := v.Interface().(ast.Node); ok {
			yield(node)
		} else {
			eachNodeIn(v.Elem(), yield)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			eachNodeIn(v.Index(i), yield)
		}
	case reflect.Map:
		for _, value := range v.Seq2() {
			eachNodeIn(value, yield)
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[ast.CTEMap]() {
			return
		}
		for i := range v.NumField() {
			eachNodeIn(v.Field(i), yield)
		}
	}
}

// isOrderByAll finds the star that stands for the select list, not for a table's columns.
func isOrderByAll(order *ast.OrderModifier) bool {
	if len(order.Orders) != 1 {
		return false
	}
	star, ok := order.Orders[0].Expression.(*ast.StarExpression)
	return ok && star.Columns && isBare(star)
}

func (w *walker) query(node ast.QueryNode, at place) {
	at = w.with(node.CTEMapRef().Entries, at)
	switch n := node.(type) {
	case *ast.SelectNode:
		at.from = &dialect.FromScope{Outer: at.from}
		w.walkWithOutputs(n, n.SelectList, at)
		return
	case *ast.RecursiveCTENode:
		w.recursive(n, at)
		return
	case *ast.SetOperationNode:
	case *ast.InsertQueryNode, *ast.UpdateQueryNode, *ast.DeleteQueryNode, *ast.CopyQueryNode:
		w.refuse("INSERT, UPDATE, DELETE or COPY inside WITH", "")
	default:
		w.refuseUnknown(node)
	}
	w.walkChildren(node, at)
}

// walkWithOutputs walks a node's children, of which outputs become columns.
func (w *walker) walkWithOutputs(node ast.Node, outputs []ast.Expr, at place) {
	unaliased := map[ast.Node]bool{}
	for _, output := range outputs {
		unaliased[output] = output.GetAlias() == ""
	}
	eachChild(node, func(child ast.Node) {
		below := at
		below.inColumnName = at.inColumnName || unaliased[child]
		below.inInnerColumnName = at.inInnerColumnName || unaliased[child] && node != w.root
		w.walk(child, below)
	})
}

func (w *walker) from(node ast.TableRef, at place) {
	switch n := node.(type) {
	case *ast.BaseTableRef:
		w.table(n, at)
	case *ast.JoinRef:
		at.declareItem(n.Alias)
		w.declare(n.Alias, n.ColumnNameAlias)
		w.referTo(n.UsingColumns)
		w.facts.AllColumns = w.facts.AllColumns || n.RefType == ast.JoinRefNatural || len(n.ColumnNameAlias) > 0
	case *ast.SubqueryRef:
		at.from.AddOther(sqltext.Fold(n.Alias), dialect.Span{Start: n.Pos(), End: n.End()})
		w.declare(n.Alias, n.ColumnNameAlias)
		w.notePassingStar(n.Subquery.Node, n.ColumnNameAlias)
	case *ast.ExpressionListRef:
		at.declareItem(n.Alias)
		w.declare(n.Alias, n.ExpectedNames)
	case *ast.TableFunctionRef:
		w.tableFunction(n, at)
		return
	case *ast.PivotRef:
		w.pivot(n, at)
		return
	case *ast.EmptyTableRef:
	case *ast.ShowRef:
		w.facts.Unsupported = append(w.facts.Unsupported, dialect.Unsupported{What: "DESCRIBE, SHOW or SUMMARIZE", ReadsCatalog: true})
	default:
		w.refuseUnknown(node)
	}
	w.walkChildren(node, at)
}

func (w *walker) declare(relation string, columns []string) {
	w.relations.AddFolded(relation)
	w.aliases.AddFolded(columns...)
}

func (w *walker) referTo(columns []string) {
	for _, column := range columns {
		w.references = append(w.references, []string{sqltext.Fold(column)})
	}
}

func (w *walker) expression(node ast.Expr, at place) {
	if alias := node.GetAlias(); alias != "" {
		w.aliases.AddFolded(alias)
	}
	switch n := node.(type) {
	case *ast.ColumnRefExpression:
		w.references = append(w.references, foldAll(n.ColumnNames))
		if len(n.ColumnNames) > 2 {
			w.longReferences = append(w.longReferences, longReference{n, at.from})
		}
	case *ast.FunctionExpression:
		if c := callOf(n); n.IsOperator && isSymbol(c.name) {
			w.operators.AddFolded(c.qualifiedName())
		} else {
			w.call(c)
		}
		if n.ExportState {
			w.refuse("EXPORT_STATE", "the aggregate itself")
		}
	case *ast.WindowExpression:
		w.call(call{qualifier(n.Qualification, n.Catalog, n.Schema), sqltext.Fold(n.FunctionName), n.Arguments})
	case *ast.CastExpression:
		if n.CastType == nil {
			w.types.AddFolded(n.ResolvedType)
		}
	case *ast.TypeExpression:
		w.types.AddFolded(qualify(qualifier(n.Qualification, n.Catalog, n.Schema), n.TypeName))
	case *ast.StarExpression:
		w.facts.AllColumns = w.facts.AllColumns || !w.passingStars[n]
		for _, rename := range n.RenameList {
			w.aliases.AddFolded(rename.Name)
		}
	case *ast.PositionalReferenceExpression:
		w.facts.AllColumns = true
	case *ast.ParameterExpression:
		w.facts.Parameters++
	case *ast.LambdaExpression:
		w.declareParameters(n.LHS)
	case *ast.DefaultExpression:
		w.refuse("DEFAULT", "a value")
	case *ast.ConstantExpression, *ast.OperatorExpression, *ast.ComparisonExpression, *ast.ConjunctionExpression,
		*ast.CaseExpression, *ast.SubqueryExpression, *ast.BetweenExpression, *ast.CollateExpression:
	default:
		w.refuseUnknown(node)
	}
}

func isSymbol(name string) bool { return !strings.ContainsAny(name, "abcdefghijklmnopqrstuvwxyz") }

// declareParameters takes a lambda's one name, or its row of names.
func (w *walker) declareParameters(parameters ast.Expr) {
	declare := func(node ast.Node) {
		if name, ok := node.(*ast.ColumnRefExpression); ok {
			w.aliases.AddFolded(name.ColumnNames...)
		}
	}
	declare(parameters)
	eachChild(parameters, declare)
}

// finish resolves what depends on names from anywhere in the text.
func (w *walker) finish(datasets dialect.Datasets) dialect.Facts {
	w.reportQualifiers(datasets)
	stored := w.datasetColumns(datasets)
	for _, c := range w.qualifiedCalls {
		w.resolveQualifiedCall(c, stored)
	}
	for _, path := range w.references {
		w.resolveReference(path, stored)
	}
	if w.dynamicPivot && w.editsChangeNames {
		w.refuse("a subquery without an alias in a query whose PIVOT takes its columns from the data", "(SELECT …) AS name")
	}
	facts := w.facts
	facts.Functions, facts.TableFunctions = w.functions.Sorted(), w.tableFunctions.Sorted()
	facts.Operators, facts.Types = w.operators.Sorted(), w.types.Sorted()
	facts.Columns, facts.CTEs = w.columns.Sorted(), w.ctes.Sorted()
	return facts
}
