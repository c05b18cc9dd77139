package dialect

import (
	"cmp"
	"strconv"

	"github.com/sqlc-dev/zetajones/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/nametree"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Names implements dialect.Statement.
func (s *statement) Names() *nametree.Tree {
	b := &nameBuilder{tables: map[int]dialect.TableRef{}}
	for _, table := range s.facts.Tables {
		b.tables[table.Span.Start] = table
	}
	query, ctes := b.query(s.query), sqltext.Set{}
	if ctes.AddFolded(s.facts.CTEs...); b.hasPipeWith && len(ctes) < len(s.facts.CTEs) {
		return nil
	}
	return &nametree.Tree{
		Query: query, Key: Dialect{}.ColumnKey, Rows: nametree.RowsBeforeColumns, DotReadsFields: true, UsingComesFirst: true,
	}
}

// nameBuilder copies a tree's names.
type nameBuilder struct {
	// tables is keyed by offset. Any other path in FROM is an array.
	tables map[int]dialect.TableRef
	// hasPipeWith is set by |> WITH. Its CTEs are declared for the whole query, which is right unless another has the same name.
	hasPipeWith bool
}

func aliasOf(alias *ast.Alias) string {
	if alias == nil {
		return ""
	}
	return alias.Identifier.Name
}

func (b *nameBuilder) query(node ast.Node) *nametree.Query {
	switch n := node.(type) {
	case *ast.Select:
		return b.selection(n, nil)
	case *ast.FromQuery:
		return nametree.AllOf(b.source(n.From.TableExpression, nil))
	case *ast.AliasedQueryExpression:
		return nametree.AllOf(&nametree.Source{Name: aliasOf(n.Alias), Query: b.query(n.Query)})
	case *ast.SetOperation:
		return b.setOperation(nil, n.Inputs, n.Metadata.Entries...)
	}
	n := node.(*ast.Query)
	q := b.query(n.QueryExpr)
	if _, inParentheses := n.QueryExpr.(*ast.Query); inParentheses {
		q = &nametree.Query{Branches: []*nametree.Query{q}}
	}
	if n.OrderBy != nil {
		b.addKeys(q, n.OrderBy)
	}
	clauses := []*ast.WithClause{n.WithClause}
	for _, operator := range n.PipeOperators {
		if with, ok := operator.(*ast.PipeWith); ok {
			clauses, b.hasPipeWith = append(clauses, with.With), true
		} else {
			q = b.pipe(operator, &nametree.Source{Query: q, KeepsNames: true})
		}
	}
	for i := len(clauses) - 1; i >= 0; i-- {
		q = b.with(clauses[i], q)
	}
	return q
}

func (b *nameBuilder) with(clause *ast.WithClause, body *nametree.Query) *nametree.Query {
	if clause == nil {
		return body
	}
	q := &nametree.Query{Branches: []*nametree.Query{body}, CTEsSeeAll: clause.Recursive}
	for _, entry := range clause.Entries {
		q.With = append(q.With, nametree.CTE{Name: entry.AliasedQuery.Identifier.Name, Query: b.query(entry.AliasedQuery.Query)})
	}
	return q
}

func (b *nameBuilder) setOperation(first []*nametree.Query, inputs []ast.Node, operators ...*ast.SetOperationMetadata) *nametree.Query {
	q := &nametree.Query{Branches: first}
	for _, input := range inputs {
		q.Branches = append(q.Branches, b.query(input))
	}
	for _, operator := range operators {
		q.ByName = q.ByName || operator.ColumnMatchMode != nil
		q.UsesAllOutputs = q.UsesAllOutputs || operator.OpType.Op != "UNION" || operator.AllOrDistinct.Value != "ALL"
	}
	return q
}

// selection takes the input of a pipe operator, or nil.
func (b *nameBuilder) selection(s *ast.Select, input *nametree.Source) *nametree.Query {
	q := &nametree.Query{From: input, UsesAllOutputs: s.Distinct}
	if s.From != nil {
		q.From = b.source(s.From.TableExpression, nil)
	}
	for _, child := range s.Children() {
		switch n := child.(type) {
		case *ast.FromClause:
		case *ast.SelectList:
			for _, column := range n.Columns {
				q.Outputs = append(q.Outputs, b.output(column.Expr, column.Alias))
			}
		case *ast.GroupBy:
			b.addKeys(q, n)
		case *ast.Having:
			b.add(&q.Clauses, n, nametree.AliasesFirst)
		case *ast.Qualify:
			b.add(&q.Clauses, n, nametree.AliasesLast)
		default:
			b.add(&q.Clauses, n, nametree.NoAliases)
		}
	}
	if s.SelectAs != nil && s.SelectAs.AsMode == "VALUE" { // the value's fields take the place of the column
		q.UsesAllOutputs, q.Outputs = true, append([]nametree.Output{{Expands: true}}, q.Outputs...)
	}
	return q
}

func (b *nameBuilder) output(expr ast.Node, alias *ast.Alias) nametree.Output {
	o := nametree.Output{Name: aliasOf(alias)}
	var of ast.Node
	modifiers := &ast.StarModifiers{}
	switch n := expr.(type) {
	case *ast.Star:
	case *ast.StarWithModifiers:
		modifiers = n.Modifiers
	case *ast.DotStar:
		of = n.Expr
	case *ast.DotStarWithModifiers:
		of, modifiers = n.Expr, n.Modifiers
	default:
		if path, ok := expr.(*ast.PathExpression); ok {
			o.Name = cmp.Or(o.Name, path.Names[len(path.Names)-1].Name)
		}
		b.add(&o.Expr, expr, nametree.NoAliases)
		return o
	}
	star := &nametree.Star{}
	if path, ok := of.(*ast.PathExpression); ok {
		star.Of = namesOf(path)
	} else if of != nil {
		b.add(&o.Expr, expr, nametree.NoAliases)
		return nametree.Output{Expr: o.Expr, Expands: true}
	}
	if modifiers.ExceptList != nil {
		star.Except = starColumns(modifiers.ExceptList.Identifiers)
	}
	for _, item := range modifiers.ReplaceItems {
		star.Replace = append(star.Replace, b.output(item.Expr, &ast.Alias{Identifier: item.Alias}))
	}
	return nametree.Output{Star: star}
}

func starColumns(names []*ast.Identifier) (columns []nametree.Column) {
	for _, name := range names {
		columns = append(columns, nametree.Column{Name: name.Name})
	}
	return columns
}

// addKeys reads an ORDER BY or a GROUP BY.
func (b *nameBuilder) addKeys(q *nametree.Query, node ast.Node) {
	switch n := node.(type) {
	case *ast.OrderBy, *ast.OrderingExpression, *ast.GroupBy, *ast.GroupingItem,
		*ast.Rollup, *ast.Cube, *ast.GroupingSetList, *ast.GroupingSet, *ast.StructConstructorWithParens:
		for _, child := range node.Children() {
			b.addKeys(q, child)
		}
	case *ast.GroupByAll:
		q.UsesAllOutputs = true
	case *ast.IntLiteral:
		position, err := strconv.Atoi(n.Image)
		q.Ordinals, q.UsesAllOutputs = append(q.Ordinals, position), q.UsesAllOutputs || err != nil
	case *ast.PathExpression:
		q.Clauses.AddName(nametree.AliasesFirst, namesOf(n)...)
	default:
		b.add(&q.Clauses, node, nametree.AliasesLast)
	}
}

// partNames holds what takesDatePart's arguments may be.
var partNames = sqltext.Words(`microsecond millisecond second minute hour day week isoweek month quarter year isoyear nfc nfkc nfd nfkd`)

// add adds what an expression refers to.
func (b *nameBuilder) add(e *nametree.Expr, node ast.Node, aliases nametree.Aliases) {
	// label and part are children that have the form of a column's name, and are not.
	var label, part ast.Node
	switch n := node.(type) {
	case *ast.PathExpression:
		e.AddName(aliases, namesOf(n)...)
		return
	case *ast.SimpleType:
		return
	case *ast.Query:
		e.Subqueries = append(e.Subqueries, b.query(n))
		return
	case *ast.ExpressionSubquery:
		if n.Modifier == "EXISTS" {
			e.Exists = append(e.Exists, b.query(n.Query))
			return
		}
	case *ast.TVF:
		label = n.Name
	case *ast.ExtractExpression:
		label = n.LhsExpr
	case *ast.AnalyticFunctionCall:
		aliases = nametree.NoAliases
	case *ast.FunctionCall: // it may be an aggregate, which sees no aliases
		label, aliases = n.Function, nametree.NoAliases
		if at, takes := takesDatePart[functionName(n.Function)]; takes && at < len(n.Args) && partNames[datePart(n.Args[at])] {
			part = n.Args[at]
		}
	}
	for _, child := range node.Children() {
		if child != label && child != part {
			b.add(e, child, aliases)
		}
	}
}
