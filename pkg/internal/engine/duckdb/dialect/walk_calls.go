package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// call is a function call with folded names. In a.f(), the qualifier is either
// a schema or the column that is f's first argument.
type call struct {
	qualifier []string
	name      string
	arguments []ast.FunctionArgument
}

func callOf(f *ast.FunctionExpression) call {
	return call{qualifier(f.Qualification, f.Catalog, f.Schema), sqltext.Fold(f.FunctionName), f.Arguments}
}

func (c call) qualifiedName() string { return qualify(c.qualifier, c.name) }

// qualifier joins the two ways in which the parser stores what precedes a name.
func qualifier(path []string, catalog, schema string) []string {
	if len(path) > 0 {
		return foldAll(path)
	}
	return slices.DeleteFunc([]string{sqltext.Fold(catalog), sqltext.Fold(schema)}, func(part string) bool { return part == "" })
}

func isBuiltIn(qualifier []string) bool {
	switch strings.Join(qualifier, "\x00") {
	case "", "main", "pg_catalog", "system", "system\x00main", "system\x00pg_catalog":
		return true
	}
	return false
}

func qualify(qualifier []string, name string) string {
	if isBuiltIn(qualifier) {
		return name
	}
	return strings.Join(qualifier, ".") + "." + name
}

func (w *walker) call(c call) {
	for _, argument := range c.arguments {
		if argument.Name != "" {
			w.aliases.AddFolded(argument.Name)
		}
	}
	if len(c.qualifier) > 0 {
		w.qualifiedCalls = append(w.qualifiedCalls, c)
		return
	}
	w.functions.AddFolded(c.name)
	w.namedAggregate(c, 1)
}

// resolveQualifiedCall takes a.f() for a method call only if the text has an a to call it on.
func (w *walker) resolveQualifiedCall(c call, stored sqltext.Set) {
	w.references = append(w.references, c.qualifier)
	isValue := func(name string) bool { return stored[name] || w.aliases[name] }
	onRow := len(c.qualifier) == 1 && w.relations[c.qualifier[0]]
	switch {
	case isBuiltIn(c.qualifier):
		w.functions.AddFolded(c.name)
		w.namedAggregate(c, 1)
	case onRow || slices.ContainsFunc(c.qualifier, isValue):
		w.functions.AddFolded(c.name)
		w.namedAggregate(c, 0)
	default:
		w.functions.AddFolded(c.qualifiedName())
	}
}

// namedAggregate reports the function that a call such as
// list_aggregate(l, 'sum') names in the argument at position.
func (w *walker) namedAggregate(c call, position int) {
	if !aggregatesByName[c.name] {
		return
	}
	if position < len(c.arguments) && c.arguments[position].Name == "" {
		if name, ok := c.arguments[position].Expr.(*ast.ConstantExpression); ok && name.Literal.Kind == ast.LiteralString {
			w.functions.AddFolded(name.Literal.Text)
			return
		}
	}
	w.refuse(c.name+" without a constant name", c.name+"(list, 'sum')")
}

// resolveReference classifies a name that looks like a column. Where no column has the name,
// the engine takes it for a whole row (SELECT e FROM edits e) or for a call (SELECT current_schema).
func (w *walker) resolveReference(path []string, stored sqltext.Set) {
	w.columns.AddFolded(path...)
	for i, name := range path {
		if (w.relations[name] || strings.HasPrefix(name, unnamedSubquery)) && i == len(path)-1 {
			w.facts.AllColumns = true
		}
		// An alias may be out of scope, so it cannot make a name safe that would
		// reveal the catalog.
		if catalogCallNames[name] && !stored[name] {
			w.functions.AddFolded(name)
		}
	}
	if name := path[0]; len(path) == 1 && harmlessCallNames[name] && !stored[name] && !w.aliases[name] {
		w.functions.AddFolded(name)
	}
}

func (w *walker) datasetColumns(datasets dialect.Datasets) sqltext.Set {
	columns, done := sqltext.Set{}, sqltext.Set{}
	for _, table := range w.facts.Tables {
		name := strings.Join(table.Path, dialect.PathSeparator)
		if table.CTE || done[name] {
			continue
		}
		done[name] = true
		for _, column := range datasets.ColumnsOf(table.Path) {
			columns.AddFolded(column.Name)
		}
	}
	return columns
}

func (w *walker) tableFunction(ref *ast.TableFunctionRef, at place) {
	w.declare(ref.Alias, ref.ColumnNameAlias)
	function, ok := ref.Function.(*ast.FunctionExpression)
	if !ok {
		w.refuseUnknown(ref)
		w.walkChildren(ref, at)
		return
	}
	c := callOf(function)
	w.tableFunctions.AddFolded(c.qualifiedName())
	at.declareItem(cmp.Or(ref.Alias, c.name))
	w.declare(c.name, tableFunctionColumns[c.name])
	if ref.WithOrdinality {
		w.aliases.AddFolded("ordinality")
	}
	// The call itself is no scalar function, but its arguments are walked.
	w.firstVisit(function, at)
	w.walkChildren(ref, at)
	at.inExpression = true
	w.walkChildren(function, at)
}
