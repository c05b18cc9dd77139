package dialect

import (
	"slices"

	"github.com/sqlc-dev/zetajones/ast"
)

// pipe gives what follows a pipe operator.
func (p *proof) pipe(operator ast.Node, e *environment) *environment {
	only := func(alias string, r relation) *environment {
		return &environment{outer: e.outer, items: []fromItem{{alias, r}}}
	}
	p.steps += len(e.items)
	switch n := operator.(type) {
	case *ast.PipeWhere:
		p.condition(n.Where.Expr, e)
	case *ast.PipeOrderBy:
		p.output(p.children(n.OrderBy, e))
	case *ast.PipeLimitOffset:
		p.limit(n.LimitOffset, e)
	case *ast.PipeDistinct:
	case *ast.PipeWith:
		return &environment{outer: with(n.With, e.outer), items: e.items}
	case *ast.PipeJoin:
		return &environment{outer: e.outer, items: p.from(n.Join, e.outer, e.items)}
	case *ast.PipeAs:
		return only(implicitAlias(nil, n.Alias), p.star(e.items))
	case *ast.PipeSelect:
		result, _ := p.selection(n.Select, e)
		return only("", result)
	case *ast.PipeExtend, *ast.PipeWindow:
		result, _ := p.selection(n.Children()[0].(*ast.Select), e)
		return &environment{outer: e.outer, items: append(slices.Clip(e.items), fromItem{relation: result})}
	case *ast.PipeAggregate:
		return only("", p.pipeAggregate(n.Select, e))
	default:
		return only(lastAlias(operator), p.unknownOperator(operator, e))
	}
	return e
}

// pipeAggregate gives the keys, and then the aggregates.
func (p *proof) pipeAggregate(n *ast.Select, e *environment) relation {
	aggregates, _ := p.selection(n, e)
	var keys relation
	if n.GroupBy != nil {
		for _, item := range n.GroupBy.Items {
			if key := p.children(item, e); item.Expr == nil {
				keys.unnamed = append(keys.unnamed, key)
			} else {
				keys.columns = append(keys.columns, column{implicitAlias(item.Expr, item.Alias), p.expr(item.Expr, e)})
			}
		}
	}
	return p.star([]fromItem{{relation: keys}, {relation: aggregates}})
}
