package dialect

import (
	"slices"

	"github.com/sqlc-dev/marino/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Outline implements dialect.Statement.
func (s *statement) Outline() *dialect.Select {
	if s.root == nil || s.inDoubt {
		return nil
	}
	return s.outlineQuery(s.root)
}

func columnKey(name ast.CIStr) string { return Dialect{}.ColumnKey(name.O) }

// tableKey sets the names of FROM items apart from those of columns. The proof doubts
// city.city, which on another engine may be a field of a column, and the servers print every name of a view so.
func tableKey(name ast.CIStr) string {
	if name.O == "" {
		return ""
	}
	return name.O + "\x00"
}

func columnKeys(names []ast.CIStr) (keys []string) {
	for _, name := range names {
		keys = append(keys, columnKey(name))
	}
	return keys
}

func (s *statement) outlineQuery(q *query) *dialect.Select {
	var level *dialect.Select
	if q.core != nil {
		level = s.outlineSelect(q)
	} else {
		level = &dialect.Select{Incomplete: true, Union: q.orderBy == nil && q.limit == nil}
		for _, branch := range q.branches {
			level.CTEsAndBranches = append(level.CTEsAndBranches, s.outlineQuery(branch))
		}
		for _, operator := range q.operators {
			level.Union = level.Union && (operator == ast.Union || operator == ast.UnionAll)
			level.Distinct = level.Distinct || operator != ast.UnionAll
		}
	}
	for _, cte := range q.ctes() {
		body := s.outlineQuery(queryOf(cte.Query))
		body.CTEName, body.Renames = sqltext.Fold(cte.Name.O), columnKeys(cte.ColNameList)
		body.Incomplete = body.Incomplete || cte.Name.O == ""
		level.CTEsAndBranches = append(level.CTEsAndBranches, body)
	}
	return level
}

func (s *statement) outlineSelect(q *query) *dialect.Select {
	core := q.core
	level := &dialect.Select{
		Incomplete: core.Kind != ast.SelectStmtKindSelect || len(core.WindowSpecs) > 0,
		Grouped:    core.GroupBy != nil, Distinct: core.Distinct, Limited: q.limit != nil,
	}
	s.outlineFrom(level, core)
	if core.Where != nil {
		level.Where = s.outlineExpr(core.Where).Conjuncts()
	}
	for _, having := range havingOf(core) {
		level.Having = s.outlineExpr(having).Conjuncts()
		// There a column that is neither selected nor grouped by is an outer query's, even if FROM has one of that name.
		if q != s.root && s.usesOf(having).bareColumn {
			level.Having = append(level.Having, dialect.Expr{})
		}
	}
	computed := slices.Concat(havingOf(core), q.sortKeys())
	for _, field := range core.Fields.Fields {
		if star := field.WildCard; star != nil {
			level.AddOutput(dialect.Expr{Op: dialect.Star, Qualifier: tableKey(star.Table)}, "")
		} else {
			level.AddOutput(s.outlineExpr(field.Expr), columnKey(field.AsName))
		}
		computed = append(computed, field.Expr)
	}
	level.Outputs = append(level.Outputs, s.operation(dialect.Unknown, "", slices.Concat(groupKeysOf(core), q.sortKeys())...).Args...)
	for i := range core.WindowSpecs {
		level.Outputs = append(level.Outputs, s.operation(dialect.Unknown, "", windowOperands(&core.WindowSpecs[i])...))
	}
	// Where no row is left to aggregate, a bare column is computed from whichever was read last. A rollup adds rows.
	if uses := s.usesOf(computed...); !level.Grouped && uses.aggregate && uses.bareColumn || level.Grouped && core.GroupBy.Rollup {
		level.Outputs = append(level.Outputs, dialect.Expr{})
	}
	if limits := q.limits(); len(limits) == 1 {
		count, _ := limits[0].(*ast.ValueExprBase)
		level.EndsInBarrier = q != s.root && count != nil && count.GetUint64() == 1<<64-1
	}
	return level
}

func (s *statement) outlineFrom(level *dialect.Select, core *ast.SelectStmt) {
	items, joins := fromItemsOf(core)
	for _, item := range items {
		source := dialect.Source{Alias: tableKey(item.AsName), NameOffset: -1}
		switch table := item.Source.(type) {
		case *ast.TableName:
			if source.NameOffset = s.tokens[s.tokenOf(table)].Start; source.Alias == "" {
				source.Alias = tableKey(table.Name)
			}
		case *ast.JSONTableExpr:
			level.Incomplete = true
		default:
			source.Query = s.outlineQuery(queryOf(table))
			source.Query.Renames = columnKeys(item.ColumnNames)
		}
		level.Sources, level.Incomplete = append(level.Sources, source), level.Incomplete || item.Lateral
	}
	for _, join := range joins {
		level.Incomplete = level.Incomplete || join.NaturalJoin
		level.HasOuterJoin = level.HasOuterJoin || join.Tp == ast.LeftJoin || join.Tp == ast.RightJoin
		if join.On != nil {
			level.On = append(level.On, s.outlineExpr(join.On.Expr))
		}
		for _, key := range join.Using {
			level.Using = append(level.Using, columnKey(key.Name))
		}
	}
}

// uses says what expressions have outside their subqueries. A bare column stands outside every aggregate.
type uses struct{ aggregate, bareColumn bool }

// usesOf takes nil for a star.
func (s *statement) usesOf(exprs ...ast.ExprNode) (found uses) {
	for _, expr := range exprs {
		switch expr.(type) {
		case nil, *ast.ColumnNameExpr:
			found.bareColumn = true
		default:
			if _, isWindow := expr.(*ast.WindowFuncExpr); !isWindow && aggregates[s.functionOf(expr)] {
				found.aggregate = true
				continue
			}
			operands, _ := operandsOf(expr)
			inner := s.usesOf(operands...)
			found = uses{found.aggregate || inner.aggregate, found.bareColumn || inner.bareColumn}
		}
	}
	return found
}
