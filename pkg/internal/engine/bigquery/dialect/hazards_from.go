package dialect

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/zetajones/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// from returns left with the items of a FROM clause added.
func (p *proof) from(node ast.Node, outer *environment, left []fromItem) []fromItem {
	if !p.enter() {
		return left
	}
	defer p.leave()
	beside := &environment{outer: outer, items: left}
	var items []fromItem
	var postfix []ast.Node
	switch n := node.(type) {
	case *ast.PipeJoinLhsPlaceholder:
		return left
	case *ast.Join:
		return p.join(n, outer, left)
	case *ast.ParenthesizedJoin:
		items, postfix = p.from(n.Join, outer, nil), n.PostfixOperators
	case *ast.TableSubquery:
		if !n.IsLateral {
			beside = outer
		}
		items, postfix = []fromItem{{implicitAlias(nil, n.Alias), p.query(n.Query, beside)}}, n.PostfixOperators
	case *ast.TablePathExpression:
		items, postfix = p.tablePath(n, beside), n.PostfixOperators
	case *ast.TVF:
		items, postfix = []fromItem{{implicitAlias(nil, n.Alias), p.opaque(n, beside)}}, n.PostfixOperators
	default:
		items = []fromItem{{relation: p.opaque(n, beside)}}
	}
	for _, operator := range postfix {
		items = []fromItem{{lastAlias(operator), p.opaque(operator, &environment{outer: outer, items: items})}}
	}
	p.steps += len(left)
	return slices.Concat(left, items)
}

func (p *proof) tablePath(n *ast.TablePathExpression, beside *environment) []fromItem {
	var item fromItem
	if n.Path == nil {
		item = fromItem{implicitAlias(nil, n.Alias), p.unnest(n.UnnestExpr, beside)}
		if first := n.UnnestExpr.Expressions[0]; n.Alias == nil {
			item.alias = implicitAlias(first.Expr, first.Alias)
		}
	} else if item.alias = implicitAlias(n.Path, n.Alias); p.tables[n.Path.Pos()].Path == nil {
		item.relation = valueTable(p.arrayInFrom(n.Path, beside).element())
	} else if table := p.tables[n.Path.Pos()]; table.CTE {
		item.relation = p.readCTE(p.findCTE(table.Path[0], beside))
	} else {
		if item.relation = p.table(table.Path); n.Alias == nil {
			item.alias = fold(table.Path[len(table.Path)-1])
		}
	}
	if n.Offset == nil {
		return []fromItem{item}
	}
	offset := column{"offset", p.combine(*item.rowOr(value{})).as(intType).upTo(maxLength)}
	if n.Offset.Alias != nil {
		offset.name = fold(n.Offset.Alias.Identifier.Name)
	}
	return []fromItem{item, {relation: relation{columns: []column{offset}}}}
}

func (r relation) rowOr(fallback value) *value {
	if r.row == nil {
		return &fallback
	}
	return r.row
}

// table gives a dataset's columns. All references to it share their origins.
func (p *proof) table(path []string) relation {
	name := strings.Join(path, ".")
	r, read := p.inputs[name]
	if read {
		return r
	}
	input := p.input(path)
	p.hidesAfterJoin = p.hidesAfterJoin || input.Hiding == dialect.HidesAfterJoin
	for _, c := range input.Columns {
		v := value{typ: typeName(c.Type.Name), stored: true, collated: c.Collation != "", anchor: toRow}
		if v.inputs = p.newOrigin(dialect.ColumnRef{Dataset: name, Column: fold(c.Name)}, input.Hiding); c.Virtual {
			v.hazards = p.newHazard(v, nil, "")
		}
		r.columns = append(r.columns, column{fold(c.Name), v})
	}
	if len(input.Columns) == 0 {
		r.others = []value{{collated: true, inputs: p.newOrigin(dialect.ColumnRef{}, input.Hiding)}}
	}
	p.inputs[name] = r
	return r
}

func (p *proof) unnest(n *ast.UnnestExpression, beside *environment) relation {
	var elements []value
	for _, array := range n.Expressions {
		elements = append(elements, p.arrayInFrom(array.Expr, beside).element())
	}
	if len(elements) == 1 {
		return valueTable(elements[0])
	}
	return valueTable(p.combine(elements...))
}

// arrayInFrom treats the array as a predicate if it is a row's, since an empty one drops that row.
func (p *proof) arrayInFrom(expr ast.Node, beside *environment) value {
	v := p.expr(expr, beside)
	if len(v.inputs) > 0 {
		p.predicate(v)
	} else if call, ok := expr.(*ast.FunctionCall); ok && strings.HasPrefix(functionName(call.Function), "generate_") {
		v.hazards = nil // a series is made once, whatever it is joined with
	}
	return v
}

func (p *proof) join(n *ast.Join, outer *environment, left []fromItem) []fromItem {
	left = p.from(n.Lhs, outer, left)
	both := p.from(n.Rhs, outer, left)
	p.dropsRows, p.joins = true, true
	e := &environment{outer: outer, items: both}
	clauses := []ast.Node{n.OnOrUsingClause}
	if n.ClauseList != nil {
		clauses = append(clauses, n.ClauseList.Clauses...)
	}
	for _, clause := range clauses {
		switch c := clause.(type) {
		case *ast.OnClause:
			p.condition(c.Expr, e)
		case *ast.UsingClause:
			both = p.using(c, both)
		}
	}
	if n.Natural {
		return []fromItem{{relation: p.opaque(n.JoinLocation, e)}}
	}
	return both
}

// using merges the columns of each key. They move to the front of a star, so positions are then unknown.
func (p *proof) using(clause *ast.UsingClause, items []fromItem) []fromItem {
	var merged relation
	for _, key := range clause.Keys {
		if p.exhausted() {
			break
		}
		var sides []value
		for _, item := range items {
			found, _ := p.meanings(&environment{items: []fromItem{item}}, []string{fold(key.Name)})
			sides = append(sides, found...)
		}
		p.predicate(p.compare(sides...))
		merged.columns = append(merged.columns, column{fold(key.Name), p.oneOf(sides...)})
	}
	merged.others = []value{p.combine(merged.values()...)}
	return append(slices.Clip(items), fromItem{relation: merged})
}

// opaque covers an operator that the proof does not follow, such as PIVOT. Any
// of its expressions may be a predicate, and any of its columns may hold any input.
func (p *proof) opaque(operator ast.Node, e *environment) relation {
	p.dropsRows, p.joins = true, true
	var all []value
	for _, item := range e.items {
		all = append(all, item.values()...)
	}
	inputs := p.combine(all...).as("")
	inputs.anchor = toNothing
	// The operator may bring names of its own, as MATCH_RECOGNIZE does.
	inside := &environment{outer: e.outer, items: append(slices.Clip(e.items), fromItem{relation: relation{others: []value{inputs}}})}
	own := p.parts(operator, inside)
	p.predicate(p.combine(own, value{inputs: inputs.inputs}))
	result := p.compare(own, inputs).as("")
	result.anchor = toNothing
	return relation{others: []value{result}}
}

// lastAlias finds the alias of an operator's result.
func lastAlias(operator ast.Node) string {
	for _, child := range slices.Backward(operator.Children()) {
		switch c := child.(type) {
		case *ast.Alias:
			return fold(c.Identifier.Name)
		case *ast.PivotClause, *ast.UnpivotClause, *ast.MatchRecognizeClause, *ast.TVF:
			return lastAlias(c)
		}
	}
	return ""
}
