package dialect

import (
	"strconv"

	"github.com/sqlc-dev/meyer/ast"

	"warehouse-mcp/pkg/internal/sql/nametree"
)

// Names implements dialect.Statement.
func (s *statement) Names() *nametree.Tree {
	return &nametree.Tree{
		Query: queryNames(s.root), Key: Dialect{}.ColumnKey, Rows: nametree.NoRows,
		SeesAhead: true, CTEsBindWhereUsed: true, UnnamedPrefix: "(",
	}
}

func textsOf(names ...*ast.Ident) (texts []string) {
	for _, name := range names {
		if name != nil {
			texts = append(texts, name.Name)
		}
	}
	return texts
}

func queryNames(stmt *ast.SelectStmt) *nametree.Query {
	q := &nametree.Query{}
	for _, core := range stmt.Cores {
		q.Branches = append(q.Branches, coreNames(core))
	}
	if len(q.Branches) == 1 {
		q = q.Branches[0]
	}
	for _, op := range stmt.Ops {
		q.UsesAllOutputs = q.UsesAllOutputs || !op.All
	}
	// The parser leaves the ORDER BY and LIMIT of a set operation in its last branch.
	if last, ok := stmt.Cores[len(stmt.Cores)-1].(*ast.SelectQuery); ok {
		for _, term := range last.OrderBy {
			addKey(q, term.Expr, nametree.AliasesFirst)
		}
		if last.Limit != nil {
			addNames(&q.Clauses, last.Limit, nametree.NoAliases)
		}
	}
	if q.CTEsSeeAll = true; stmt.With != nil {
		for _, cte := range stmt.With.CTEs {
			q.With = append(q.With, nametree.CTE{Name: cte.Name.Name, Columns: textsOf(cte.Columns...), Query: queryNames(cte.Select)})
		}
	}
	return q
}

func coreNames(core ast.SelectCore) *nametree.Query {
	s, ok := core.(*ast.SelectQuery)
	if !ok {
		q := &nametree.Query{}
		for i := range core.(*ast.ValuesClause).Rows[0] {
			q.Outputs = append(q.Outputs, nametree.Output{Name: "column" + strconv.Itoa(i+1)})
		}
		addNames(&q.Clauses, core, nametree.NoAliases)
		return q
	}
	q := &nametree.Query{From: fromNames(s.From), UsesAllOutputs: s.Distinct == ast.DistinctDistinct}
	for _, result := range s.Columns {
		q.Outputs = append(q.Outputs, outputNames(result))
	}
	for _, key := range s.GroupBy {
		addKey(q, key, nametree.AliasesLast)
	}
	addNames(&q.Clauses, s.Where, nametree.AliasesLast)
	addNames(&q.Clauses, s.Having, nametree.AliasesLast)
	for _, window := range s.Windows {
		addNames(&q.Clauses, window, nametree.NoAliases)
	}
	return q
}

func outputNames(result *ast.ResultColumn) (o nametree.Output) {
	switch n := result.Expr.(type) {
	case *ast.Star:
		return nametree.Output{Star: &nametree.Star{Of: textsOf(n.Table)}}
	case *ast.Ident:
		o.Name = n.Name
	case *ast.QualifiedRef:
		o.Name = n.Parts[len(n.Parts)-1].Name
	}
	if result.Alias != nil {
		o.Name = result.Alias.Name
	}
	addNames(&o.Expr, result.Expr, nametree.NoAliases)
	return o
}

// addKey reads a key to sort or group by. aliases applies to a bare name.
func addKey(q *nametree.Query, key ast.Expr, aliases nametree.Aliases) {
	switch n := key.(type) {
	case *ast.ParenExpr:
		addKey(q, n.X, aliases)
	case *ast.CollateExpr:
		addKey(q, n.X, aliases)
	case *ast.UnaryExpr: // +1 is a position too
		addKey(q, n.X, nametree.AliasesLast)
	case *ast.Literal:
		position, err := strconv.Atoi(n.Raw)
		q.Ordinals, q.UsesAllOutputs = append(q.Ordinals, position), q.UsesAllOutputs || err != nil
	case *ast.Ident:
		q.Clauses.AddName(aliases, n.Name)
	default:
		addNames(&q.Clauses, key, nametree.AliasesLast)
	}
}

func fromNames(items []*ast.TableRef) (from *nametree.Source) {
	for _, item := range items {
		source := sourceNames(item)
		if from != nil {
			join := &nametree.Join{Left: from, Right: source, Using: textsOf(item.Using...), Natural: item.Join.Type&ast.JoinNatural != 0}
			source = &nametree.Source{Join: join, Lateral: true}
			addNames(&source.Args, item.On, nametree.NoAliases)
		}
		from = source
	}
	return from
}

func sourceNames(item *ast.TableRef) *nametree.Source {
	source := &nametree.Source{}
	switch lone, _ := parenthesised(item); {
	case item.Select != nil:
		source.Query = queryNames(item.Select)
	case item.HasArgs:
		source.Name, source.Lateral = item.Name.Name.Name, true
		for _, argument := range item.Args {
			addNames(&source.Args, argument, nametree.NoAliases)
		}
	case item.Name != nil || lone != nil && (item.Join != nil || item.Alias != nil): // which drops an alias inside the parentheses
		source.Name, source.IsTable, source.Offset = lone.Name.Name, true, lone.Pos()
	case item.Join == nil && item.Alias == nil:
		return fromNames(item.List)
	default: // the engine makes a subquery of any other join in parentheses
		source.Query, source.KeepsNames = nametree.AllOf(fromNames(item.List)), true
		source.Query.Outputs = append([]nametree.Output{{Expands: true}}, source.Query.Outputs...)
	}
	if item.Alias != nil {
		source.Name = item.Alias.Name
	}
	return source
}

// addNames adds what an expression refers to. It may be nil.
func addNames(e *nametree.Expr, node ast.Node, aliases nametree.Aliases) {
	var label, other *ast.Ident
	switch n := node.(type) {
	case nil, *ast.QualifiedName, *ast.TypeName:
		return
	case *ast.Ident:
		e.AddName(aliases, n.Name)
	case *ast.QualifiedRef:
		e.AddName(aliases, textsOf(n.Parts[max(0, len(n.Parts)-2):]...)...)
		return
	case *ast.SelectStmt:
		e.Subqueries = append(e.Subqueries, queryNames(n))
		return
	case *ast.ExistsExpr:
		e.Exists = append(e.Exists, queryNames(n.Select))
		return
	case *ast.InExpr:
		if n.Table != nil && !n.HasArgs {
			e.Subqueries = append(e.Subqueries, nametree.AllOf(&nametree.Source{IsTable: true, Offset: n.Table.Pos()}))
		}
	case *ast.FuncCall:
		label = n.Name
	case *ast.LikeExpr:
		label = n.Op
	case *ast.CollateExpr:
		label = n.Name
	case *ast.WindowDef:
		label, other = n.Name, n.Base
	}
	for _, child := range node.Children() {
		if child != ast.Node(label) && child != ast.Node(other) {
			addNames(e, child, aliases)
		}
	}
}
