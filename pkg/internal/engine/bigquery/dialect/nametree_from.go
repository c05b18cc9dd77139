package dialect

import (
	"cmp"

	"github.com/sqlc-dev/zetajones/ast"

	"warehouse-mcp/pkg/internal/sql/nametree"
)

// source reads a FROM item. input is the left side of |> JOIN, or nil.
func (b *nameBuilder) source(node ast.Node, input *nametree.Source) *nametree.Source {
	source := &nametree.Source{}
	var operators []ast.Node
	switch n := node.(type) {
	case *ast.PipeJoinLhsPlaceholder:
		return input
	case *ast.Join:
		source.Join = &nametree.Join{Left: b.source(n.Lhs, input), Right: b.source(n.Rhs, nil), Natural: n.Natural}
		for _, child := range n.Children() {
			if using, ok := child.(*ast.UsingClause); ok {
				for _, key := range using.Keys {
					source.Join.Using = append(source.Join.Using, key.Name)
				}
			} else if child != n.Lhs && child != n.Rhs {
				b.add(&source.Args, child, nametree.NoAliases)
			}
		}
		if n.ClauseList != nil { // which of the joins each belongs to is not followed
			source.Args.Stars = []*nametree.Star{{}}
		}
	case *ast.ParenthesizedJoin:
		source, operators = b.source(n.Join, nil), n.PostfixOperators
	case *ast.TableSubquery:
		source.Name, source.Query, source.Lateral, operators = aliasOf(n.Alias), b.query(n.Query), n.IsLateral, n.PostfixOperators
	case *ast.TablePathExpression:
		source, operators = b.tableOrArray(n), n.PostfixOperators
	default:
		source.Lateral = true
		b.add(&source.Args, node, nametree.NoAliases)
	}
	for _, operator := range operators {
		source = b.reshape(operator, source)
	}
	return source
}

func (b *nameBuilder) tableOrArray(n *ast.TablePathExpression) *nametree.Source {
	source := &nametree.Source{Name: aliasOf(n.Alias), Lateral: true}
	if n.Path == nil {
		b.add(&source.Args, n.UnnestExpr, nametree.NoAliases)
		return source
	}
	table, isTable := b.tables[n.Path.Pos()]
	parts := splitPath(n.Path)
	source.Name, source.IsTable, source.Offset = cmp.Or(source.Name, table.Name, parts[len(parts)-1]), isTable, n.Path.Pos()
	if !isTable {
		b.add(&source.Args, n.Path, nametree.NoAliases)
	}
	return source
}

// reshape reads PIVOT, UNPIVOT or any other operator as a subquery. Only UNPIVOT hands columns on without using them.
func (b *nameBuilder) reshape(operator ast.Node, input *nametree.Source) *nametree.Source {
	made, q := nametree.Output{Expands: true}, &nametree.Query{From: input, UsesAllOutputs: true}
	var alias *ast.Alias
	switch n := operator.(type) {
	case *ast.PivotClause:
		alias = n.Alias
	case *ast.UnpivotClause:
		operator, alias, q.UsesAllOutputs = n.InItems, n.Alias, false
	case *ast.MatchRecognizeClause:
		alias = n.Alias
	}
	b.add(&made.Expr, operator, nametree.NoAliases)
	q.Outputs = []nametree.Output{made, {Star: &nametree.Star{}}}
	return &nametree.Source{Name: aliasOf(alias), Query: q, Lateral: true}
}

// pipe reads an operator as a query on its input.
func (b *nameBuilder) pipe(operator ast.Node, input *nametree.Source) *nametree.Query {
	q := nametree.AllOf(input)
	star := q.Outputs[0].Star
	switch n := operator.(type) {
	case *ast.PipeSelect:
		return withoutRanges(b.selection(n.Select, input))
	case *ast.PipeAggregate:
		return withoutRanges(b.aggregate(n.Select, input))
	case *ast.PipeExtend:
		return b.extend(n.Select, input)
	case *ast.PipeWindow:
		return b.extend(n.Select, input)
	case *ast.PipeSetOperation:
		return b.setOperation([]*nametree.Query{input.Query}, n.Inputs, n.Metadata)
	case *ast.PipeJoin:
		q.From = b.source(n.Join, input)
	case *ast.PipeAs:
		input.Name, input.KeepsNames = aliasOf(n.Alias), false
	case *ast.PipeWhere, *ast.PipeLimitOffset:
		b.add(&q.Clauses, n, nametree.NoAliases)
	case *ast.PipeOrderBy:
		b.addKeys(q, n.OrderBy)
	case *ast.PipeDistinct:
		q.UsesAllOutputs = true
	case *ast.PipeDrop:
		star.Except = starColumns(n.ColumnList.Identifiers)
	case *ast.PipeSet:
		for _, item := range n.Items {
			star.Replace = append(star.Replace, b.output(item.Expr, &ast.Alias{Identifier: item.Column}))
		}
	case *ast.PipeRename:
		for _, item := range n.Items {
			star.Rename = append(star.Rename, nametree.Rename{Column: nametree.Column{Name: item.OldName.Name}, To: item.NewName.Name})
		}
	case *ast.PipePivot:
		q.From = b.reshape(n.Pivot, input)
	case *ast.PipeUnpivot:
		q.From = b.reshape(n.Unpivot, input)
	default:
		q.From = b.reshape(n, input)
	}
	return q
}

// withoutRanges keeps later operators from naming the query's FROM items.
func withoutRanges(q *nametree.Query) *nametree.Query {
	return &nametree.Query{Branches: []*nametree.Query{q}}
}

func (b *nameBuilder) extend(s *ast.Select, input *nametree.Source) *nametree.Query {
	q := b.selection(s, input)
	q.Outputs = append([]nametree.Output{{Star: &nametree.Star{}}}, q.Outputs...)
	return q
}

// aggregate reads |> AGGREGATE, whose keys name the input's columns and come first among its own.
func (b *nameBuilder) aggregate(s *ast.Select, input *nametree.Source) *nametree.Query {
	q := &nametree.Query{From: input, UsesAllOutputs: true}
	if s.GroupBy != nil {
		for _, key := range s.GroupBy.Items {
			if key.Expr == nil {
				q.Outputs = append(q.Outputs, nametree.Output{Expands: true})
				b.add(&q.Clauses, key, nametree.NoAliases)
			} else {
				q.Outputs = append(q.Outputs, b.output(key.Expr, key.Alias))
			}
			if _, isPosition := key.Expr.(*ast.IntLiteral); isPosition {
				q.Clauses.Stars = []*nametree.Star{{}}
			}
		}
	}
	for _, column := range s.SelectList.Columns {
		q.Outputs = append(q.Outputs, b.output(column.Expr, column.Alias))
	}
	return q
}
