package policy

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/condition"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// predicate is a condition, typed against a relation.
type predicate struct {
	sql        sqlWriter
	attributes []attributeUse
	// tables are those that its subqueries read.
	tables []*schema.Table
	// zoned is set when it reads a column whose type is.
	zoned bool
}

// sqlOr writes the condition, or closed if it uses a list that is empty. A
// bare NOT IN of an empty list would instead admit every row.
func (p *predicate) sqlOr(b *Binder, closed string) string {
	if slices.ContainsFunc(p.attributes, b.isEmpty) {
		return closed
	}
	return p.sql(b)
}

// compiler types one condition. It reports each mistake and carries on.
type compiler struct {
	*binding
	*predicate
	role     *config.Role
	relation *relation
	at       config.Position
	compared dialect.Typing
	// negated is set under an odd number of NOTs.
	negated bool
}

// asStored is for a test of a value's spelling or presence.
func (c compiler) asStored() compiler {
	c.compared = dialect.StaticTyping{}
	return c
}

// compile writes a condition that grants access where it is true.
func (b *binding) compile(v *View, r *relation, role *config.Role, source config.Source) *predicate {
	return compiler{binding: b, role: role, relation: r}.compileFor(v, source)
}

// compileNegated writes a condition that grants access where it is false.
func (b *binding) compileNegated(v *View, r *relation, role *config.Role, source config.Source) *predicate {
	return compiler{binding: b, role: role, relation: r, negated: true}.compileFor(v, source)
}

func (c compiler) compileFor(v *View, source config.Source) *predicate {
	p := &predicate{}
	c.predicate, c.compared = p, dialect.TypingOf(c.dialect)
	p.sql = c.source(source)
	v.attributes = append(v.attributes, p.attributes...)
	v.Tables = append(v.Tables, p.tables...)
	v.conditions = append(v.conditions, source.At)
	return p
}

func (c compiler) source(source config.Source) sqlWriter {
	c.at = source.At
	expr, err := condition.Parse(source.Text)
	if err != nil {
		return c.fail("%v", err)
	}
	return c.expr(expr)
}

// fail returns SQL that is valid, so that one mistake is reported once.
func (c compiler) fail(format string, args ...any) sqlWriter {
	c.found.add(c.at, "condition on dataset "+c.relation.Name+": "+format, args...)
	return fixed("1 = 0")
}

func (c compiler) expr(expr condition.Expr) sqlWriter {
	switch e := expr.(type) {
	case condition.Logical:
		left, right := c.expr(e.Left), c.expr(e.Right)
		return func(b *Binder) string { return "(" + left(b) + " " + e.Op + " " + right(b) + ")" }
	case condition.Not:
		c.negated = !c.negated
		inner := c.expr(e.Expr)
		return func(b *Binder) string { return "NOT (" + inner(b) + ")" }
	case condition.Truth:
		return c.expr(condition.Compare{Op: "=", Left: e.Operand, Right: condition.Literal{Kind: condition.Boolean, Text: "true"}})
	case condition.Compare:
		return c.over(func(sql []string) string { return sql[0] + " " + e.Op + " " + sql[1] }, e.Left, e.Right)
	case condition.Between:
		return c.over(func(sql []string) string { return sql[0] + " BETWEEN " + sql[1] + " AND " + sql[2] }, e.Operand, e.Low, e.High)
	case condition.IsNull:
		return c.asStored().over(func(sql []string) string { return sql[0] + " IS NULL" }, e.Operand)
	case condition.InList:
		return c.over(in, append([]condition.Operand{e.Operand}, e.List...)...)
	case condition.InAttribute:
		return c.inAttribute(e)
	case condition.Like:
		return c.like(e)
	case condition.InSelect:
		return c.inSelect(e)
	}
	return c.fail("unknown form")
}

func in(sql []string) string { return sql[0] + " IN (" + strings.Join(sql[1:], ", ") + ")" }

// over types operands alike, and joins their SQL with form.
func (c compiler) over(form func([]string) string, operands ...condition.Operand) sqlWriter {
	anchor, err := c.anchor(operands)
	if err != nil {
		return c.fail("%v", err)
	}
	writers := make([]sqlWriter, len(operands))
	for i, operand := range operands {
		if writers[i], err = c.operand(operand, anchor); err != nil {
			return c.fail("%v", err)
		}
	}
	return c.whereTyped(operands, func(b *Binder) string {
		sql := make([]string, len(writers))
		for i, write := range writers {
			sql[i] = write(b)
		}
		return form(sql)
	})
}

// whereTyped keeps a comparison from granting access where a column holds a
// value of another type. The comparison stays a term that an index can serve.
func (c compiler) whereTyped(operands []condition.Operand, comparison sqlWriter) sqlWriter {
	var tests []string
	for _, operand := range operands {
		if column, ok := operand.(condition.Column); ok {
			f, _ := c.relation.field(column.Name) // a missing one has been reported
			if test := c.compared.TypeTest(f.sql, f.Type); test != "" {
				tests = append(tests, test)
			}
		}
	}
	if len(tests) == 0 {
		return comparison
	}
	typed := " AND " + strings.Join(tests, " AND ")
	if c.negated {
		typed = " OR NOT (" + strings.Join(tests, " AND ") + ")"
	}
	return func(b *Binder) string { return "(" + comparison(b) + typed + ")" }
}

func (c compiler) inAttribute(e condition.InAttribute) sqlWriter {
	anchor, err := c.anchor([]condition.Operand{e.Operand})
	if err != nil {
		return c.fail("%v", err)
	}
	list := c.attribute(attributeUse{name: e.Name, list: true, t: anchor.Type}, anchor)
	member, err := c.operand(e.Operand, anchor)
	if err != nil {
		return c.fail("%v", err)
	}
	return c.whereTyped([]condition.Operand{e.Operand}, func(b *Binder) string { return in([]string{member(b), list(b)}) })
}

func (c compiler) like(e condition.Like) sqlWriter {
	if anchor, err := c.anchor([]condition.Operand{e.Operand, e.Pattern}); err == nil && anchor.Type.Kind != schema.Text {
		return c.fail("LIKE needs text, and %s is not; use a computed column", anchor.Name)
	}
	return c.asStored().over(func(sql []string) string { return c.dialect.Like(sql[0], sql[1]) }, e.Operand, e.Pattern)
}

// inSelect reads another dataset raw, but under the role's filter for it.
func (c compiler) inSelect(e condition.InSelect) sqlWriter {
	inner := c
	inner.negated = false // a row is selected only where its conditions are true
	if inner.relation = c.relations[e.Dataset]; inner.relation.from == "" {
		return fixed("1 = 0") // its source was reported
	}
	c.predicate.tables = append(c.predicate.tables, inner.relation.tables...)
	selected, err := inner.column(e.Column)
	if err != nil {
		return inner.fail("%v", err)
	}
	selected = c.typed(selected, []condition.Operand{e.Operand})
	member, err := c.operand(e.Operand, selected)
	if err != nil {
		return c.fail("%v", err)
	}
	var conditions []sqlWriter
	if e.Where != nil {
		conditions = append(conditions, inner.expr(e.Where))
	}
	if filter, filtered := rowFilter(c.role, e.Dataset); filtered {
		conditions = append(conditions, inner.source(filter))
	}
	return c.whereTyped([]condition.Operand{e.Operand}, func(b *Binder) string {
		sql, keyword := member(b)+" IN (SELECT "+c.compared.ComparedColumn(selected.sql, selected.Type)+" FROM "+inner.relation.from, " WHERE "
		for _, write := range conditions {
			sql, keyword = sql+keyword+write(b), " AND "
		}
		return sql + ")"
	})
}
