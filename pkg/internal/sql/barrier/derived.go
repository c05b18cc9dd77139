package barrier

import (
	"maps"
	"slices"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// derive describes a SELECT as a FROM item. A column that passes a stored one through is as safe to compare as that
// column, since that is what a predicate reads once the planner has pushed it down. Columns is nil if any column's
// name is in doubt, because an engine that makes up a name, or numbers a repeated one, may give it to another column:
//
//	SELECT 1 FROM (SELECT CAST(title AS int), id, 1 / n AS id FROM t) d
func (p *planner) derive(l *level) *Dataset {
	derived := &Dataset{HasComputedColumn: true}
	if l.Incomplete || l.OtherColumns || len(l.Renames) > len(l.Labels) || p.steps > maxSteps {
		return derived
	}
	columns, count, keepsRowsApart := map[string]Column{}, 0, p.keepsRowsApart(l)
	add := func(name string, column Column) {
		if !keepsRowsApart {
			column.origin = nil
		}
		columns[name], count = column, count+1
	}
	for i, label := range l.Labels {
		item := l.Outputs[i]
		switch {
		case item.Op == dialect.Star:
			references, certain := l.starred(item.Qualifier)
			if !certain || len(l.Renames) > i {
				return derived
			}
			for _, r := range references {
				p.steps += len(r.Columns)
				for name, column := range r.Columns {
					add(name, match{column, r}.passedThrough())
				}
			}
		case i < len(l.Renames):
			add(l.Renames[i], p.derivedColumn(l, item))
		case label != "":
			add(label, p.derivedColumn(l, item))
		case item.Op == dialect.Column:
			add(item.Name, p.derivedColumn(l, item))
		default:
			return derived
		}
	}
	if len(columns) < count || slices.ContainsFunc(slices.Collect(maps.Keys(columns)), mayBeRenamed) {
		return derived
	}
	derived.Columns, derived.HasComputedColumn = columns, false
	for _, column := range columns {
		derived.HasComputedColumn = derived.HasComputedColumn || column.Computed
	}
	return derived
}

// mayBeRenamed recognises the names that an engine may not let a subquery's column keep. SQLite calls it column1 instead.
func mayBeRenamed(name string) bool { return name == "true" || name == "false" }

// starred lists the FROM items whose columns a star stands for.
func (l *level) starred(qualifier string) (references []reference, certain bool) {
	if qualifier == "" {
		return l.references, !l.hasUnknownColumns && len(l.Using) == 0
	}
	for _, r := range l.references {
		if _, isColumn := r.Columns[qualifier]; isColumn {
			return nil, false
		}
		if r.alias == qualifier {
			references = append(references, r)
		}
	}
	return references, len(references) == 1 && !l.hasUnknownColumns && len(l.Using) == 0
}

func (p *planner) derivedColumn(l *level, item dialect.Expr) Column {
	if item.Op == dialect.Column {
		if matches, certain := l.lookUp(item); certain && len(matches) == 1 {
			return matches[0].passedThrough()
		}
	}
	column, proof := Column{Computed: !l.outputCannotFail(item)}, proof{planner: p}
	if v, ok := proof.safeValue(l, item); ok {
		v = v.asColumn()
		column.result = &v
	}
	return column
}

// passedThrough is the column as the query around its level sees it.
func (m match) passedThrough() Column {
	// Dropping rows inside the view would change what its window functions give.
	if m.reference.inner == nil && !m.reference.HasWindowColumn {
		m.origin = &m.reference
	}
	return m.Column
}

// keepsRowsApart reports whether rows with one value in a passed-through column have no bearing on the results
// for another value. A test of that column may then be made before the level as well as after it.
func (p *planner) keepsRowsApart(l *level) bool {
	// An unknown expression may be a window, and a call an aggregate.
	isUnknown := func(e dialect.Expr) bool { return e.Op == dialect.Unknown }
	mayAggregate := func(e dialect.Expr) bool { return e.Op == dialect.Call || e.Query != nil || isAggregate(e) }
	// A row that loses its partner in an outer join would bring NULLs that the level's expressions never met.
	if l.HasOuterJoin || l.Distinct || l.Limited || anyExpr(l.Outputs, isUnknown) || slices.ContainsFunc(l.On, isUnknown) {
		return false
	}
	return p.optimizer.RefusesUngroupedColumns || !l.Grouped && len(l.Having) == 0 && !anyExpr(l.Outputs, mayAggregate)
}
