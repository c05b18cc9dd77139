package dialect

import (
	"slices"

	"github.com/sqlc-dev/zetajones/ast"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// query gives the result of a query, or of a branch of a set operation.
func (p *proof) query(node ast.Node, outer *environment) relation {
	if !p.enter() {
		return relation{}
	}
	defer p.leave()
	switch n := node.(type) {
	case *ast.Query:
		return p.fullQuery(n, outer)
	case *ast.Select:
		result, _ := p.selection(n, p.fromClause(n.From, outer))
		return result
	case *ast.SetOperation:
		var branches []relation
		for _, input := range n.Inputs {
			branches = append(branches, p.query(input, outer))
		}
		return p.setOperation(branches, n.Metadata.Entries...)
	case *ast.AliasedQueryExpression:
		return p.query(n.Query, outer)
	}
	return p.unknownOperator(node, &environment{outer: outer})
}

func (p *proof) fullQuery(n *ast.Query, outer *environment) relation {
	if n.WithClause != nil {
		outer = with(n.WithClause, outer)
	}
	var result relation
	var ordering *environment
	switch body := n.QueryExpr.(type) {
	case *ast.Select:
		result, ordering = p.selection(body, p.fromClause(body.From, outer))
	case *ast.FromQuery:
		ordering = p.fromClause(body.From, outer)
		result = p.star(ordering.items)
	default:
		result = p.query(body, outer)
		ordering = &environment{outer: outer, items: []fromItem{{lastAlias(body), result}}}
	}
	if n.OrderBy != nil {
		p.output(p.children(n.OrderBy, ordering))
	}
	if n.Limit != nil {
		result.atMostOneRow = p.limit(n.Limit, outer) || result.atMostOneRow
	}
	if len(n.PipeOperators) == 0 {
		return result
	}
	e := &environment{outer: outer, items: ordering.items}
	if _, selects := n.QueryExpr.(*ast.Select); selects {
		e.items = []fromItem{{relation: result}}
	}
	for _, operator := range n.PipeOperators {
		e = p.pipe(operator, e)
		if p.exhausted() {
			break
		}
	}
	return p.star(e.items)
}

// limit reports whether the clause keeps at most one row.
func (p *proof) limit(n *ast.LimitOffset, outer *environment) bool {
	p.dropsRows = true
	e := &environment{outer: outer, seesOnlyCTEs: true}
	rows := p.expr(n.Limit.Expr, e)
	if !rows.isCountLiteral() || n.Offset != nil && !p.expr(n.Offset, e).isCountLiteral() {
		p.newHazard(value{}, n, "write it with plain numbers")
	}
	return rows.isCountLiteral() && rows.magnitude() <= 1
}

func with(clause *ast.WithClause, outer *environment) *environment {
	e := &environment{outer: outer, ctes: map[string]*cte{}}
	for _, entry := range clause.Entries {
		definition := &cte{query: entry.AliasedQuery.Query, env: e}
		if !clause.Recursive {
			e = &environment{outer: e, ctes: map[string]*cte{}}
		}
		e.ctes[sqltext.Fold(entry.AliasedQuery.Identifier.Name)] = definition
	}
	return e
}

// readCTE relies on BigQuery's documented promise to materialise a recursive CTE.
func (p *proof) readCTE(c *cte) relation {
	switch {
	case c.result != nil:
		p.hazardLog = append(p.hazardLog, c.hazardLog...)
		p.steps += len(c.hazardLog)
		return *c.result
	case c.started:
		c.recursive = true
		return relation{unnamed: []value{p.asGroupResult(value{collated: true})}}
	}
	c.started = true
	first := len(p.hazardLog)
	result := p.query(c.query, c.env)
	if c.recursive {
		p.newHazard(value{}, c.query, adviceMoveToFrom)
		result = relation{columns: slices.Clone(result.columns), unnamed: slices.Clone(result.unnamed)}
		for i, column := range result.columns {
			result.columns[i].value = p.asGroupResult(column.as(column.typ))
		}
		for i, other := range result.unnamed {
			result.unnamed[i] = p.asGroupResult(other.as(""))
		}
	}
	c.result, c.hazardLog = &result, slices.Clone(p.hazardLog[first:])
	return result
}

func (p *proof) fromClause(from *ast.FromClause, outer *environment) *environment {
	e := &environment{outer: outer}
	if from != nil {
		e.items = p.from(from.TableExpression, outer, nil)
	}
	return e
}

// condition notes each conjunct as a predicate.
func (p *proof) condition(expr ast.Node, e *environment) {
	p.dropsRows = true
	if and, ok := expr.(*ast.AndExpr); ok {
		for _, conjunct := range and.Conjuncts {
			p.condition(conjunct, e)
		}
		return
	}
	p.predicate(p.expr(expr, e))
}

// selection gives a SELECT's result, and what its ORDER BY sees.
func (p *proof) selection(n *ast.Select, source *environment) (relation, *environment) {
	if n.Where != nil {
		p.condition(n.Where.Expr, source)
	}
	e := &environment{outer: source.outer, items: source.items, aggregates: new(bool), keys: p.groupingKeys(n, source)}
	if n.Window != nil {
		p.output(p.children(n.Window, e))
	}
	result := p.selectList(n.SelectList, e)
	after := *e
	after.aliases = result.columns
	if n.GroupBy != nil {
		p.output(p.children(n.GroupBy, after.withShadowableAliases()))
	}
	if n.Having != nil {
		p.condition(n.Having.Expr, &after)
	}
	if n.Qualify != nil {
		p.condition(n.Qualify.Expr, &after)
	}
	singleInputRow := len(e.items) == 0 || len(e.items) == 1 && e.items[0].atMostOneRow
	result.atMostOneRow = n.GroupBy == nil && (*e.aggregates || singleInputRow)
	switch {
	case n.SelectAs == nil:
	case n.SelectAs.AsMode == "STRUCT":
		row := p.oneOf(result.values()...).as("")
		result.row = &row
	default:
		row, atMostOneRow := p.oneOf(result.values()...), result.atMostOneRow
		result = valueTable(row)
		result.atMostOneRow = atMostOneRow
	}
	return result, &after
}

// groupingKeys finds the columns that a SELECT groups by as they are.
func (p *proof) groupingKeys(n *ast.Select, e *environment) (keys idSet) {
	if n.GroupBy == nil {
		return nil
	}
	add := func(expr ast.Node) {
		if _, plain := expr.(*ast.PathExpression); plain {
			keys = p.combine(value{inputs: keys}, p.expr(expr, e)).inputs
		}
	}
	for _, item := range n.GroupBy.Items {
		add(item.Expr)
	}
	// This covers positions, aliases and GROUP BY ALL.
	for _, output := range n.SelectList.Columns {
		add(output.Expr)
	}
	return keys
}

func (p *proof) selectList(list *ast.SelectList, e *environment) (result relation) {
	for _, output := range list.Columns {
		var part relation
		switch n := output.Expr.(type) {
		case *ast.Star:
			part = p.star(e.items)
		case *ast.StarWithModifiers:
			part = p.applyStarModifiers(p.star(e.items), n.Modifiers, e)
		case *ast.DotStar:
			part = p.dotStar(n.Expr, e)
		case *ast.DotStarWithModifiers:
			part = p.applyStarModifiers(p.dotStar(n.Expr, e), n.Modifiers, e)
		default:
			part.columns = []column{{implicitAlias(n, output.Alias), p.output(p.expr(n, e))}}
		}
		result.columns, result.unnamed = append(result.columns, part.columns...), append(result.unnamed, part.unnamed...)
		if p.exhausted() {
			break
		}
	}
	return result
}

func (p *proof) star(items []fromItem) (all relation) {
	for _, item := range items {
		all.columns, all.unnamed = append(all.columns, item.columns...), append(all.unnamed, item.unnamed...)
		if item.row != nil && len(item.columns) == 0 {
			all.columns = append(all.columns, column{item.alias, *item.row})
		}
		p.steps += 10 * (len(item.columns) + len(item.unnamed))
		if p.exhausted() {
			return relation{}
		}
	}
	return all
}

func (p *proof) dotStar(expr ast.Node, e *environment) relation {
	if path, ok := expr.(*ast.PathExpression); ok && len(path.Names) == 1 {
		if at := slices.IndexFunc(e.items, func(item fromItem) bool { return item.alias == sqltext.Fold(path.Names[0].Name) }); at >= 0 {
			return p.star(e.items[at : at+1])
		}
	}
	v := p.output(p.expr(expr, e))
	fields := valueTable(v)
	return relation{columns: fields.columns, unnamed: []value{v.as("")}}
}

func (p *proof) applyStarModifiers(r relation, modifiers *ast.StarModifiers, e *environment) relation {
	if modifiers.ExceptList != nil {
		for _, name := range modifiers.ExceptList.Identifiers {
			p.steps += len(r.columns)
			r.columns = slices.DeleteFunc(r.columns, func(c column) bool { return c.name == sqltext.Fold(name.Name) })
		}
	}
	for _, item := range modifiers.ReplaceItems {
		replacement := column{sqltext.Fold(item.Alias.Name), p.output(p.expr(item.Expr, e))}
		if at := slices.IndexFunc(r.columns, func(c column) bool { return c.name == replacement.name }); at >= 0 {
			r.columns[at] = replacement
		} else {
			r.columns = append(r.columns, replacement)
		}
	}
	return r
}

// setOperation matches columns by position where it can, and else each with all.
func (p *proof) setOperation(branches []relation, operators ...*ast.SetOperationMetadata) relation {
	byName := slices.ContainsFunc(operators, func(m *ast.SetOperationMetadata) bool { return m.ColumnMatchMode != nil })
	compares := slices.ContainsFunc(operators, func(m *ast.SetOperationMetadata) bool { return m.OpType.Op != "UNION" })
	merge := func(sides []value) value {
		if compares {
			p.dropsRows, p.notSingleScan = true, true
			p.predicate(p.compare(sides...))
		}
		return p.oneOf(sides...)
	}
	first := branches[0]
	if byName || slices.ContainsFunc(branches, func(r relation) bool {
		return len(r.unnamed) > 0 || r.row != nil || len(r.columns) != len(first.columns)
	}) {
		var all []value
		for _, branch := range branches {
			all = append(append(all, branch.values()...), *branch.rowOr(value{typ: nullType, needs: needsGroup}))
		}
		return relation{unnamed: []value{merge(all).as("")}}
	}
	result := relation{columns: slices.Clone(first.columns)}
	for i := range result.columns {
		sides := make([]value, len(branches))
		for b, branch := range branches {
			sides[b] = branch.columns[i].value
		}
		result.columns[i].value = merge(sides)
	}
	return result
}

const adviceMoveToFrom = "compute it in the FROM clause, and join the result"

// subquery gives the value of one in an expression. An engine may run it when a
// row first needs it, so all that can fail inside it counts as its own.
func (p *proof) subquery(n *ast.Query, e *environment) (v value, atMostOneRow bool) {
	first, inIfError, correlated := len(p.hazardLog), p.inIfError, value{}
	p.notSingleScan, p.inIfError = true, false
	result := p.query(n, &environment{outer: e, correlated: &correlated})
	p.inIfError = inIfError
	if result.row != nil {
		v = *result.row
	} else {
		v = p.oneOf(result.values()...)
	}
	inside := slices.Sorted(slices.Values(p.hazardLog[first:]))
	p.steps += len(inside)
	v.inputs, v.hazards = v.inputs.with(correlated.inputs), v.hazards.with(correlated.hazards).with(slices.Compact(inside))
	v.literal, v.needs = nil, needsNothing
	return v, result.atMostOneRow
}
