package policy

import (
	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/condition"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// inSelect compiles customer_id IN (SELECT id FROM customers WHERE …). It reads the
// other dataset's raw values, under the role's filter for it, and fails if that dataset has.
func (c compiler) inSelect(e condition.InSelect) (sqlWriter, config.Problems) {
	other := c.binding.relations[e.Dataset]
	if !other.hasSource() {
		return nil, other.problems
	}
	inner := c
	inner.relation, inner.inSubquery, inner.negated = other, true, false // a row is selected only where its conditions are true
	c.predicate.tables = append(c.predicate.tables, other.tables...)
	selected, err := inner.column(e.Column)
	if err != nil {
		return inner.fail("%v", err)
	}
	operands := []condition.Operand{e.Operand}
	selected = c.inferKind(selected, operands)
	member, err := c.operand(e.Operand, selected)
	if err != nil {
		return c.fail("%v", err)
	}
	conditions, problems := inner.subqueryConditions(e)
	if problems = append(problems, other.problems...); len(problems) > 0 {
		return nil, problems
	}
	key := c.typing.ComparedColumn(selected.sql, selected.Type)
	column, isColumn := e.Operand.(condition.Column)
	tested, _ := c.relation.field(column.Name)
	canProbe := isColumn && !c.negated && key == selected.sql && other.isInKey(selected) && comparesAlike(tested, selected)
	if !c.inSubquery {
		c.predicate.needsJoin = c.predicate.needsJoin || !canProbe && !c.negated
		c.predicate.members = append(c.predicate.members, tested.sql)
	}
	// Further up a chain a join is as safe, and is left to a planner that can start it from one row.
	optimizer := c.binding.dialect.Traits().Optimizer
	followsForm := !c.inSubquery || canProbe && optimizer != nil && optimizer.ListsSubqueriesFirst
	rowsOf := func(params *Parameters) string {
		rows, keyword := " FROM "+other.from, " WHERE "
		for _, write := range conditions {
			rows, keyword = rows+keyword+write(params), " AND "
		}
		return rows
	}
	if strict := c.strictForm(selected.Type); strict != nil {
		c.predicate.needsJoin = true
		return c.withTypeTests(operands, c.unnested(other, c.strictlyInSelect(strict, member, key, rowsOf))), nil
	}
	return c.withTypeTests(operands, c.unnested(other, func(params *Parameters) string {
		member, rows := member(params), rowsOf(params)
		if params.filterOnScan && followsForm && !optimizer.DropsNestedJoins {
			return c.testOnScan(member, key, rows)
		}
		return member + " IN (" + selectKeyword + key + rows + ")"
	})), nil
}

// unnested is for a planner that has dialect.Optimizer.DropsNestedJoins. It keeps a subquery from becoming a join
// if it stands in a caller's subquery, or reads a view that may have one. Under NOT it becomes none anyway.
func (c compiler) unnested(source *relation, in sqlWriter) sqlWriter {
	optimizer := c.binding.dialect.Traits().Optimizer
	if optimizer == nil || !optimizer.DropsNestedJoins || c.negated {
		return in
	}
	return func(params *Parameters) string {
		if params.filterOnScan && !c.inSubquery || !source.isTable && !source.derivation.SingleScan {
			return "(" + optimizer.TestOnScan(in(params)) + ")"
		}
		return in(params)
	}
}

// comparesAlike reports whether a key's index serves a comparison with the column: neither is converted, and both have one collation.
func comparesAlike(column, key field) bool {
	return column.Type.Kind == key.Type.Kind && (key.Type.Kind != schema.Other || column.Type.Name == key.Type.Name) &&
		column.Collation == key.Collation && column.Type.Collation == key.Type.Collation
}

// testOnScan writes member IN (SELECT key …) in a form that the planner makes no join of. It differs only in giving
// for NULL the outcome that grants nothing. An EXISTS leaves the planner a choice between an index probe for each
// row and one hash table. Its rows are a level down, where no table's name can capture a column of member.
func (c compiler) testOnScan(member, key, rows string) string {
	const parent, column = dialect.ReservedPrefix + "_parent", dialect.ReservedPrefix + "_key"
	optimizer, in := c.binding.dialect.Traits().Optimizer, member+" IN ("+selectKeyword+key+rows+")"
	test := optimizer.TestOnScan
	switch {
	case c.negated:
		return "NOT (" + test("NOT ("+in+")") + ")"
	case !optimizer.FiltersOnScan: // it probes no index
		return test(in)
	}
	return test("EXISTS (SELECT 1 FROM (" + selectKeyword + key + " AS " + column + rows + ") AS " + parent +
		" WHERE " + member + " = " + parent + "." + column + ")")
}

// subqueryConditions compiles a subquery's own WHERE, and the role's filter for its dataset.
func (c compiler) subqueryConditions(e condition.InSelect) (conditions []sqlWriter, problems config.Problems) {
	add := func(write sqlWriter, mistakes config.Problems) {
		conditions, problems = append(conditions, write), append(problems, mistakes...)
	}
	if e.Where != nil {
		add(c.expr(e.Where))
	}
	if filter, filtered := rowFilter(c.role, e.Dataset); filtered {
		add(c.source(filter))
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return conditions, nil
}
