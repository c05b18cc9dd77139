package dialect

import (
	"cmp"
	"strconv"

	"github.com/sqlc-dev/darkwing/ast"

	"warehouse-mcp/pkg/internal/sql/nametree"
)

// Names implements dialect.Statement.
func (s *statement) Names() *nametree.Tree {
	return &nametree.Tree{Query: queryNames(s.placed.Node), Key: Dialect{}.ColumnKey, DotReadsFields: true, UnnamedPrefix: unnamedSubquery}
}

// nameBuilder copies the names of one query, but for those of its subqueries.
type nameBuilder struct {
	*nametree.Query
	// seen keeps the work linear where the parser shares a subtree.
	seen map[ast.Node]bool
	// parameters are those of the lambdas around an expression.
	parameters []string
	// hasStars is set once an expression holds one, which makes several columns of it.
	hasStars bool
}

func newNameBuilder() *nameBuilder {
	return &nameBuilder{Query: &nametree.Query{}, seen: map[ast.Node]bool{}}
}

func queryNames(node ast.QueryNode) *nametree.Query {
	b := newNameBuilder()
	for _, entry := range node.CTEMapRef().Entries {
		_, recursive := entry.CTE.Query.(*ast.RecursiveCTENode)
		b.With = append(b.With, nametree.CTE{
			Name: entry.Name, Columns: entry.CTE.Aliases, IgnoresSpareNames: true, Query: queryNames(entry.CTE.Query), MayRecurse: recursive,
		})
	}
	switch n := node.(type) {
	case *ast.SelectNode:
		b.selection(n)
		b.addModifiers(n.Modifiers)
	case *ast.SetOperationNode:
		for _, input := range n.Inputs {
			b.Branches = append(b.Branches, queryNames(input))
		}
		b.ByName = n.SetOpType == ast.SetOpUnionByName
		b.UsesAllOutputs = !n.SetOpAll || n.SetOpType != ast.SetOpUnion && !b.ByName
		b.addModifiers(n.Modifiers)
	case *ast.RecursiveCTENode:
		b.Branches, b.UsesAllOutputs = []*nametree.Query{queryNames(n.Left), queryNames(n.Right)}, !n.UnionAll || len(n.KeyTargets) > 0
		b.addModifiers(n.Modifiers)
	}
	return b.Query
}

func (b *nameBuilder) selection(s *ast.SelectNode) {
	b.From, b.UsesAllOutputs = sourceNames(s.FromTable), s.AggregateHandling == ast.ForceAggregates
	for _, item := range s.SelectList {
		b.Outputs = append(b.Outputs, b.output(item))
	}
	for _, key := range s.GroupExpressions {
		b.addKey(key, nametree.AliasesLast)
	}
	b.add(&b.Clauses, s.Where, nametree.AliasesLast)
	b.add(&b.Clauses, s.Qualify, nametree.AliasesLast)
	// The engine looks for a column that is not grouped in the queries around this one.
	b.add(&b.MayBeOuter, s.Having, nametree.AliasesFirst)
}

func (b *nameBuilder) output(item ast.Expr) nametree.Output {
	o := nametree.Output{Name: item.GetAlias()}
	switch n := item.(type) {
	case *ast.StarExpression:
		if !n.Columns && n.Expr == nil && o.Name == "" {
			return nametree.Output{Star: b.star(n, &b.Clauses)}
		}
	case *ast.ColumnRefExpression:
		o.Name = cmp.Or(o.Name, n.ColumnNames[len(n.ColumnNames)-1])
	case *ast.FunctionExpression:
		name := callOf(n).name
		o.Expands = name == "unnest" || name == "unlist" // of a struct, they give its fields
	}
	b.add(&o.Expr, item, nametree.NoAliases)
	o.Expands = o.Expands || b.hasStars
	return o
}

func (b *nameBuilder) addModifiers(modifiers []ast.ResultModifier) {
	for _, modifier := range modifiers {
		switch m := modifier.(type) {
		case *ast.DistinctModifier:
			b.UsesAllOutputs = b.UsesAllOutputs || len(m.DistinctOnTargets) == 0
			for _, key := range m.DistinctOnTargets {
				b.addKey(key, nametree.AliasesFirst)
			}
		case *ast.OrderModifier:
			if isOrderByAll(m) {
				b.UsesAllOutputs = true
				continue
			}
			for _, order := range m.Orders {
				b.addKey(order.Expression, nametree.AliasesFirst)
			}
		default:
			b.add(&b.Clauses, modifier, nametree.NoAliases)
		}
	}
}

// addKey reads a key to sort or group by. aliases applies to a bare name.
func (b *nameBuilder) addKey(key ast.Expr, aliases nametree.Aliases) {
	switch n := key.(type) {
	case *ast.CollateExpression:
		b.addKey(n.Child, nametree.AliasesLast)
		return
	case *ast.ConstantExpression:
		position, err := strconv.Atoi(n.Literal.Text)
		b.Ordinals, b.UsesAllOutputs = append(b.Ordinals, position), b.UsesAllOutputs || err != nil
	case *ast.PositionalReferenceExpression:
		b.Ordinals = append(b.Ordinals, int(n.Index))
		if aliases == nametree.AliasesFirst {
			return
		}
	case *ast.ColumnRefExpression:
	default:
		aliases = nametree.AliasesLast
	}
	stars := len(b.Clauses.Stars)
	b.add(&b.Clauses, key, aliases)
	b.UsesAllOutputs = b.UsesAllOutputs || len(b.Branches) > 0 && len(b.Clauses.Stars) > stars
}

func sourceNames(ref ast.TableRef) *nametree.Source {
	b, source := newNameBuilder(), &nametree.Source{Lateral: true}
	switch n := ref.(type) {
	case nil, *ast.EmptyTableRef:
		return nil
	case *ast.BaseTableRef:
		source.Name, source.Columns, source.IsTable, source.Offset = cmp.Or(n.Alias, n.TableName), n.ColumnNameAlias, true, n.Pos()
	case *ast.SubqueryRef:
		source.Name, source.Columns, source.Query = n.Alias, n.ColumnNameAlias, queryNames(n.Subquery.Node)
	case *ast.JoinRef:
		source.Name, source.Columns = n.Alias, n.ColumnNameAlias
		source.Join = &nametree.Join{
			Left: sourceNames(n.Left), Right: sourceNames(n.Right), Using: n.UsingColumns, Natural: n.RefType == ast.JoinRefNatural,
			HidesRight: n.JoinType == ast.JoinSemi || n.JoinType == ast.JoinAnti,
		}
		b.add(&source.Args, n.Condition, nametree.NoAliases)
		b.add(&source.Args, n.RankingExpression, nametree.NoAliases)
	case *ast.PivotRef:
		source.Name, source.Columns, source.Query = n.Alias, n.ColumnNameAlias, b.pivot(n)
	case *ast.TableFunctionRef:
		source.Name, source.Columns, source.IgnoresSpareNames = n.Alias, n.ColumnNameAlias, true
		b.add(&source.Args, n.Function, nametree.NoAliases)
	case *ast.ExpressionListRef:
		for i := range n.Values[0] {
			source.Columns = append(source.Columns, "col"+strconv.Itoa(i))
		}
		copy(source.Columns, n.ExpectedNames)
		source.Name = n.Alias
		b.add(&source.Args, n, nametree.NoAliases)
	}
	return source
}

// pivot reads a PIVOT or an UNPIVOT as a subquery. Without GROUP BY, the first groups by all other columns. The second hands them on.
func (b *nameBuilder) pivot(ref *ast.PivotRef) *nametree.Query {
	made := nametree.Output{Expands: true}
	eachChild(ref, func(child ast.Node) {
		if child != ast.Node(ref.Source) {
			b.add(&made.Expr, child, nametree.NoAliases)
		}
	})
	for _, name := range ref.GroupBy {
		made.Expr.AddName(nametree.NoAliases, name)
	}
	b.From, b.Outputs = sourceNames(ref.Source), []nametree.Output{made}
	if len(ref.GroupBy) == 0 {
		b.Outputs, b.UsesAllOutputs = append(b.Outputs, nametree.Output{Star: &nametree.Star{}}), len(ref.UnpivotNames) == 0
	}
	// UNPIVOT takes a string for a column's name.
	for _, column := range ref.Pivots {
		for _, entry := range column.Entries {
			if len(ref.UnpivotNames) > 0 {
				b.addStringsAsNames(entry.StarExpr)
			}
		}
	}
	return b.Query
}

func (b *nameBuilder) addStringsAsNames(e ast.Expr) {
	switch n := e.(type) {
	case *ast.ConstantExpression:
		b.Clauses.AddName(nametree.NoAliases, n.Literal.Text)
	case *ast.FunctionExpression:
		if callOf(n).name == "row" {
			for _, argument := range n.Arguments {
				b.addStringsAsNames(argument.Expr)
			}
		}
	}
}
