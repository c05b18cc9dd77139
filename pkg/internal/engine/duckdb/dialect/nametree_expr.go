package dialect

import (
	"regexp"
	"slices"

	"github.com/sqlc-dev/darkwing/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/nametree"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// add adds what an expression refers to. It may be nil.
func (b *nameBuilder) add(e *nametree.Expr, node ast.Node, aliases nametree.Aliases) {
	switch n := node.(type) {
	case nil, *ast.ConstantExpression, *ast.TypeExpression:
		return
	case *ast.ColumnRefExpression:
		b.addPath(e, n.ColumnNames, aliases)
		return
	}
	if b.seen[node] {
		return
	}
	b.seen[node] = true
	switch n := node.(type) {
	case *ast.PositionalReferenceExpression:
		e.Positions = append(e.Positions, int(n.Index))
	case *ast.StarExpression:
		star := b.star(n, e) // which may add to e.Stars
		e.Stars, b.hasStars = append(e.Stars, star), true
		return
	case *ast.SelectStatement:
		e.Subqueries = append(e.Subqueries, queryNames(n.Node))
		return
	case *ast.SubqueryExpression:
		if n.SubqueryType == ast.SubqueryExists {
			e.Exists = append(e.Exists, queryNames(n.Subquery.Node))
			return
		}
	case *ast.LambdaExpression:
		if n.SyntaxType == ast.LambdaKeyword { // an arrow reads JSON
			b.addLambda(e, n)
			return
		}
	case *ast.WindowExpression:
		aliases = nametree.NoAliases
		b.addReceiver(e, qualifier(n.Qualification, n.Catalog, n.Schema))
	case *ast.FunctionExpression:
		c := callOf(n)
		if !n.IsOperator { // it may be an aggregate, which sees no aliases
			aliases = nametree.NoAliases
		}
		b.addReceiver(e, c.qualifier)
		if _, isAggregate := dialect.Aggregates[c.name]; isAggregate && e == &b.MayBeOuter {
			e = &b.Clauses
		}
	}
	eachChild(node, func(child ast.Node) { b.add(e, child, aliases) })
}

// addReceiver adds the x of x.f(), which is f's first argument unless it is a schema. There a column wins over a lambda's parameter.
func (b *nameBuilder) addReceiver(e *nametree.Expr, qualifier []string) {
	if len(qualifier) > 0 && !slices.Equal(qualifier, []string{"main"}) {
		e.AddName(nametree.NoAliases, qualifier...)
	}
}

func (b *nameBuilder) addPath(e *nametree.Expr, path []string, aliases nametree.Aliases) {
	if len(path) > 1 || !slices.Contains(b.parameters, path[0]) {
		e.AddName(aliases, path...)
	}
}

func (b *nameBuilder) addLambda(e *nametree.Expr, lambda *ast.LambdaExpression) {
	outer := len(b.parameters)
	declare := func(node ast.Node) {
		if name, ok := node.(*ast.ColumnRefExpression); ok && len(name.ColumnNames) == 1 {
			b.parameters = append(b.parameters, name.ColumnNames[0])
		}
	}
	declare(lambda.LHS)
	eachChild(lambda.LHS, declare)
	b.add(e, lambda.Expr, nametree.NoAliases)
	b.parameters = b.parameters[:outer]
}

// star reads * or COLUMNS. What the latter's argument names goes into e.
func (b *nameBuilder) star(n *ast.StarExpression, e *nametree.Expr) *nametree.Star {
	if inner, ok := n.Expr.(*ast.StarExpression); ok {
		return b.star(inner, e)
	}
	star := &nametree.Star{Matches: columnPattern(n.Expr)}
	if n.RelationName != "" {
		star.Of = []string{n.RelationName}
	}
	for _, name := range n.ExcludeList {
		star.Except = append(star.Except, nametree.Column{Name: name})
	}
	for _, name := range n.QualifiedExcludeList {
		star.Except = append(star.Except, starColumn(name))
	}
	for _, entry := range n.ReplaceList {
		replacement := nametree.Output{Name: entry.Key}
		b.add(&replacement.Expr, entry.Expr, nametree.NoAliases)
		star.Replace = append(star.Replace, replacement)
	}
	for _, entry := range n.RenameList {
		star.Rename = append(star.Rename, nametree.Rename{Column: starColumn(entry.Key), To: entry.Name})
	}
	if star.Matches == nil {
		b.add(e, n.Expr, nametree.NoAliases)
	}
	return star
}

func starColumn(name ast.QualifiedColumnName) nametree.Column {
	column := nametree.Column{Name: name.Path[len(name.Path)-1]}
	if len(name.Path) > 1 {
		column.Table = name.Path[len(name.Path)-2]
	}
	return column
}

// maxPatternBytes bounds the time that matching takes.
const maxPatternBytes = 256

// columnPattern reads the argument of COLUMNS('pattern') or COLUMNS(['a', 'b']). It is nil for any other, which may pick any column.
func columnPattern(argument ast.Expr) func(name string) bool {
	if text, ok := stringConstant(argument); ok && len(text) <= maxPatternBytes {
		if pattern, err := regexp.Compile(text); err == nil { // the engine has the same syntax
			return pattern.MatchString
		}
	}
	list, ok := argument.(*ast.FunctionExpression)
	if !ok || list.FunctionName != "list_value" {
		return nil
	}
	names := sqltext.Set{}
	for _, element := range list.Arguments {
		name, ok := stringConstant(element.Expr)
		if !ok {
			return nil
		}
		names.AddFolded(name)
	}
	return func(name string) bool { return names[sqltext.Fold(name)] }
}

func stringConstant(e ast.Expr) (string, bool) {
	if constant, ok := e.(*ast.ConstantExpression); ok && constant.Literal.Kind == ast.LiteralString {
		return constant.Literal.Text, true
	}
	return "", false
}
