package dialect

import (
	"cmp"
	"slices"

	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/opcode"

	"warehouse-mcp/pkg/internal/sql/nametree"
)

// Names implements dialect.Statement.
func (s *statement) Names() *nametree.Tree {
	if s.root == nil || s.inDoubt {
		return nil
	}
	return &nametree.Tree{
		Query: s.queryNames(s.root), Key: Dialect{}.ColumnKey, Rows: nametree.NoRows, UsingComesFirst: true, CTEsBindWhereUsed: true,
	}
}

func (s *statement) queryNames(q *query) *nametree.Query {
	names := &nametree.Query{}
	if q.core != nil {
		s.addCore(names, q.core)
	}
	for _, branch := range q.branches {
		names.Branches = append(names.Branches, s.queryNames(branch))
	}
	names.UsesAllOutputs = names.UsesAllOutputs || slices.ContainsFunc(q.operators, func(op ast.SetOprType) bool { return op != ast.UnionAll })
	for _, key := range q.sortKeys() {
		s.addKey(names, key, nametree.AliasesFirst)
	}
	for _, cte := range q.ctes() {
		names.CTEsSeeAll = q.with.IsRecursive
		body := s.queryNames(queryOf(cte.Query))
		names.With = append(names.With, nametree.CTE{Name: cte.Name.O, Columns: textsOf(cte.ColNameList), Query: body})
	}
	return names
}

func (s *statement) addCore(q *nametree.Query, core *ast.SelectStmt) {
	s.addNames(&q.Clauses, otherClausesOf(core)...)
	if core.Kind == ast.SelectStmtKindValues {
		q.Outputs = []nametree.Output{{Expands: true}}
		return
	}
	q.UsesAllOutputs = core.Distinct
	_, joins := fromItemsOf(core)
	var conditions *nametree.Expr
	if slices.ContainsFunc(joins, mayNestOtherwise) {
		conditions = &q.MayBeOuter
	}
	if core.From != nil {
		q.From = s.sourceNames(core.From.TableRefs, conditions)
	}
	for _, field := range core.Fields.Fields {
		if field.WildCard != nil && field.WildCard.Table.O == "" && slices.ContainsFunc(joins, reordersColumns) {
			q.Outputs = append(q.Outputs, nametree.Output{Expands: true})
		}
		q.Outputs = append(q.Outputs, s.outputNames(field))
	}
	for _, key := range groupKeysOf(core) {
		s.addKey(q, key, nametree.AliasesLast)
	}
	// There a column that is neither selected nor grouped by is an outer query's, even if FROM has one of that name.
	s.addNames(&q.MayBeOuter, havingOf(core)...)
}

// mayNestOtherwise reports whether the parser's tree of joins may differ from a server's, and so what each ON sees.
func mayNestOtherwise(join *ast.Join) bool {
	return join.ExplicitParens || join.StraightJoin || join.NaturalJoin
}

// reordersColumns reports whether a star over the join may have its columns in another order than package reads gives them.
func reordersColumns(join *ast.Join) bool {
	return len(join.Using) > 1 || join.Tp == ast.RightJoin && (join.NaturalJoin || len(join.Using) > 0 || join.ExplicitParens)
}

func (s *statement) outputNames(field *ast.SelectField) (o nametree.Output) {
	if star := field.WildCard; star != nil {
		o.Star = &nametree.Star{}
		if star.Table.O != "" {
			o.Star.Of = []string{star.Table.O}
		}
		return o
	}
	if column, ok := field.Expr.(*ast.ColumnNameExpr); ok {
		o.Name = column.Name.Name.O
	}
	if field.AsName.O != "" {
		o.Name = field.AsName.O
	}
	s.addNames(&o.Expr, field.Expr)
	return o
}

// addKey reads a key to sort or group by. aliases applies to a bare name.
func (s *statement) addKey(q *nametree.Query, key ast.ExprNode, aliases nametree.Aliases) {
	switch e := key.(type) {
	case *ast.ParenthesesExpr:
		s.addKey(q, e.Expr, aliases)
	case *ast.PositionExpr:
		q.Ordinals = append(q.Ordinals, e.N)
	case *ast.ValueExprBase, *ast.ParamMarkerExprBase: // (2), +2 and TRUE are positions too
		q.UsesAllOutputs = true
	case *ast.UnaryOperationExpr:
		if e.Op == opcode.Plus || e.Op == opcode.Minus {
			s.addKey(q, e.V, nametree.NoAliases)
		} else {
			s.addNames(&q.Clauses, key)
		}
	case *ast.ColumnNameExpr:
		q.Clauses.AddName(aliases, pathOf(e)...)
	case *ast.FuncCallExpr:
		if s.functionOf(e) == "rollup" {
			for _, inner := range e.Args {
				s.addKey(q, inner, nametree.NoAliases)
			}
			return
		}
		s.addNames(&q.Clauses, key)
	default:
		s.addNames(&q.Clauses, key)
	}
}

func pathOf(column *ast.ColumnNameExpr) []string {
	if column.Name.Table.O == "" {
		return []string{column.Name.Name.O}
	}
	return []string{column.Name.Table.O, column.Name.Name.O}
}

// sourceNames adds each ON to conditions, or else to its join.
func (s *statement) sourceNames(node ast.ResultSetNode, conditions *nametree.Expr) *nametree.Source {
	if join, ok := node.(*ast.Join); ok {
		return s.joinNames(join, conditions)
	}
	item := node.(*ast.TableSource)
	source := &nametree.Source{Name: item.AsName.O, Columns: textsOf(item.ColumnNames), Lateral: item.Lateral}
	switch table := item.Source.(type) {
	case *ast.TableName:
		if source.IsTable, source.Offset = true, s.tokens[s.tokenOf(table)].Start; source.Name == "" {
			source.Name = table.Name.O
		}
	case *ast.JSONTableExpr:
		source.Lateral = true
		s.addNames(&source.Args, jsonTableOperands(table)...)
	default:
		source.Query = s.queryNames(queryOf(table))
	}
	return source
}

func (s *statement) joinNames(join *ast.Join, conditions *nametree.Expr) *nametree.Source {
	if join.Right == nil {
		return s.sourceNames(join.Left, conditions)
	}
	left, right := s.sourceNames(join.Left, conditions), s.sourceNames(join.Right, conditions)
	source := &nametree.Source{Join: &nametree.Join{Left: left, Right: right, Natural: join.NaturalJoin}}
	for _, key := range join.Using {
		source.Join.Using = append(source.Join.Using, key.Name.O)
	}
	if join.On != nil {
		s.addNames(cmp.Or(conditions, &source.Args), join.On.Expr)
	}
	return source
}

// addNames adds what expressions refer to.
func (s *statement) addNames(to *nametree.Expr, exprs ...ast.ExprNode) {
	for _, expr := range exprs {
		switch e := expr.(type) {
		case *ast.ColumnNameExpr:
			to.AddName(nametree.NoAliases, pathOf(e)...)
		case *ast.SubqueryExpr:
			to.Subqueries = append(to.Subqueries, s.queryNames(queryOf(e)))
		case *ast.ExistsSubqueryExpr:
			to.Exists = append(to.Exists, s.queryNames(queryOf(e.Sel)))
		default:
			operands, _ := operandsOf(expr)
			s.addNames(to, operands...)
		}
	}
}
