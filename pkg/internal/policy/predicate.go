package policy

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/condition"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// grantsAccess says which outcome of a condition shows something.
type grantsAccess uint8

const (
	whereTrue  grantsAccess = iota // a row filter
	whereFalse                     // a pii_when
)

// predicate is a condition, typed against a relation.
type predicate struct {
	at         config.Position
	write      sqlWriter
	grants     grantsAccess
	attributes []attributeUse
	// lists are those that may be packed.
	lists []valueList
	// tables are those that its subqueries read.
	tables []*schema.Table
	// zoned is set when it reads a column whose values depend on the session's time zone.
	zoned bool
	// mayFail and readsDataset are set by noteRead, and converts by noteOperand.
	mayFail, readsDataset, converts bool
	// needsJoin is set when it has a subquery that no index answers, so that a test of each row could read a whole table.
	needsJoin bool
	// members holds the SQL of the columns that its subqueries test.
	members []string
}

// sql writes the condition. If it uses a list that is empty for this key, it
// grants nothing at all: region NOT IN ::regions would otherwise admit every row.
func (p *predicate) sql(params *Parameters) string {
	switch {
	case !slices.ContainsFunc(p.attributes, params.isEmptyList):
		return p.write(params)
	case p.grants == whereFalse:
		return "1 = 1"
	}
	return "1 = 0"
}

// compiler types one part of a condition. Each of its methods gives SQL or
// problems, never both, so a part that does not compile fails the whole.
type compiler struct {
	binding *binding
	// predicate gathers what the whole condition reads.
	predicate *predicate
	role      *config.Role
	relation  *relation
	at        config.Position
	typing    dialect.Typing
	// negated is set where it is this part's being false that grants access.
	negated bool
	// inSubquery is set inside one of the condition's subqueries.
	inSubquery bool
}

// compile types a condition on r for a role.
func (b *binding) compile(r *relation, role *config.Role, source config.Source, grants grantsAccess) (*predicate, config.Problems) {
	p := &predicate{at: source.At, grants: grants}
	c := compiler{binding: b, predicate: p, role: role, relation: r, typing: dialect.TypingOf(b.dialect), negated: grants == whereFalse}
	var problems config.Problems
	p.write, problems = c.source(source)
	if len(problems) > 0 {
		return nil, problems
	}
	return p, nil
}

func (c compiler) source(source config.Source) (sqlWriter, config.Problems) {
	c.at = source.At
	parsed := c.binding.conditions.parse(source.Text)
	if parsed.err != nil {
		return c.fail("%v", parsed.err)
	}
	return c.expr(parsed.expr)
}

func (c compiler) fail(format string, args ...any) (sqlWriter, config.Problems) {
	return nil, problem(c.at, "condition on dataset "+c.relation.Name+": "+format, args...)
}

// asStored is for a test of a value's spelling or presence, which needs no conversion.
func (c compiler) asStored() compiler {
	c.typing = dialect.StaticTyping{}
	return c
}

func (c compiler) expr(expr condition.Expr) (sqlWriter, config.Problems) {
	if err := c.checkInferred(expr); err != nil {
		return c.fail("%v", err)
	}
	switch e := expr.(type) {
	case condition.Logical:
		return c.logical(e)
	case condition.Not:
		return c.not(e)
	case condition.Truth:
		return c.expr(condition.Compare{Op: "=", Left: e.Operand, Right: condition.Literal{Kind: condition.Boolean, Text: "true"}})
	case condition.Compare:
		return c.compare(e)
	case condition.Between:
		return c.comparison(func(sql []string) string { return sql[0] + " BETWEEN " + sql[1] + " AND " + sql[2] }, e.Operand, e.Low, e.High)
	case condition.IsNull:
		return c.asStored().comparison(func(sql []string) string { return sql[0] + " IS NULL" }, e.Operand)
	case condition.InList:
		return c.inValues(e)
	case condition.InAttribute:
		return c.inAttribute(e)
	case condition.Like:
		return c.like(e)
	case condition.InSelect:
		return c.inSelect(e)
	}
	return c.fail("unknown form")
}

func (c compiler) logical(e condition.Logical) (sqlWriter, config.Problems) {
	left, leftProblems := c.expr(e.Left)
	right, rightProblems := c.expr(e.Right)
	if problems := slices.Concat(leftProblems, rightProblems); len(problems) > 0 {
		return nil, problems
	}
	return func(params *Parameters) string { return "(" + left(params) + " " + e.Op + " " + right(params) + ")" }, nil
}

func (c compiler) not(e condition.Not) (sqlWriter, config.Problems) {
	c.negated = !c.negated
	inner, problems := c.expr(e.Expr)
	if len(problems) > 0 {
		return nil, problems
	}
	return func(params *Parameters) string { return "NOT (" + inner(params) + ")" }, nil
}

func inList(sql []string) string { return sql[0] + " IN (" + strings.Join(sql[1:], ", ") + ")" }

func (c compiler) compare(e condition.Compare) (sqlWriter, config.Problems) {
	operands := []condition.Operand{e.Left, e.Right}
	form := func(sql []string) string { return sql[0] + " " + e.Op + " " + sql[1] }
	if e.Op != "=" && e.Op != "<>" {
		return c.comparison(form, operands...)
	}
	anchor, writers, err := c.operands(operands)
	if err != nil {
		return c.fail("%v", err)
	}
	return c.withTypeTests(operands, c.strictly(anchor.Type, func(as operandForm) sqlWriter {
		return joined(form, []sqlWriter{as(writers[0]), as(writers[1])})
	})), nil
}

// comparison gives its operands one type, and joins their SQL with form.
func (c compiler) comparison(form func([]string) string, operands ...condition.Operand) (sqlWriter, config.Problems) {
	_, writers, err := c.operands(operands)
	if err != nil {
		return c.fail("%v", err)
	}
	return c.withTypeTests(operands, joined(form, writers)), nil
}

// operands writes each operand in the type of their anchor.
func (c compiler) operands(operands []condition.Operand) (anchor field, writers []sqlWriter, err error) {
	if anchor, err = c.anchor(operands); err != nil {
		return anchor, nil, err
	}
	writers = make([]sqlWriter, len(operands))
	for i, operand := range operands {
		if writers[i], err = c.operand(operand, anchor); err != nil {
			return anchor, nil, err
		}
	}
	return anchor, writers, nil
}

func joined(form func([]string) string, writers []sqlWriter) sqlWriter {
	return func(params *Parameters) string {
		sql := make([]string, len(writers))
		for i, write := range writers {
			sql[i] = write(params)
		}
		return form(sql)
	}
}

func (c compiler) inValues(e condition.InList) (sqlWriter, config.Problems) {
	operands := append([]condition.Operand{e.Operand}, e.List...)
	anchor, writers, err := c.operands(operands)
	if err != nil {
		return c.fail("%v", err)
	}
	list, isPackable := literalsOf(e.List, anchor.Type)
	return c.withTypeTests(operands, c.strictly(anchor.Type, func(as operandForm) sqlWriter {
		items := slices.Clone(writers)
		for i, operand := range operands {
			if _, isColumn := operand.(condition.Column); isColumn || i == 0 {
				items[i] = as(items[i])
			}
		}
		if isPackable {
			return c.packedIn(items[0], list, joined(inList, items))
		}
		return joined(inList, items)
	})), nil
}

// withTypeTests keeps a comparison from granting access where a column holds a value
// of another type: level > 3 must not hold for the text 'n/a'. The comparison stays
// a term that an index can serve. Its operands have compiled.
func (c compiler) withTypeTests(operands []condition.Operand, comparison sqlWriter) sqlWriter {
	var tests []string
	for _, operand := range operands {
		if column, ok := operand.(condition.Column); ok {
			f, _ := c.relation.field(column.Name)
			if test := c.typing.TypeTest(f.sql, f.Type); test != "" {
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
	return func(params *Parameters) string { return "(" + comparison(params) + typed + ")" }
}

func (c compiler) inAttribute(e condition.InAttribute) (sqlWriter, config.Problems) {
	operands := []condition.Operand{e.Operand}
	anchor, err := c.anchor(operands)
	if err != nil {
		return c.fail("%v", err)
	}
	use := attributeUse{name: e.Name, list: true, t: anchor.Type}
	list := c.attribute(use, anchor)
	member, err := c.operand(e.Operand, anchor)
	if err != nil {
		return c.fail("%v", err)
	}
	return c.withTypeTests(operands, c.strictly(anchor.Type, func(as operandForm) sqlWriter {
		return c.packedIn(as(member), valueList{attributeUse: use}, joined(inList, []sqlWriter{as(member), list}))
	})), nil
}

func (c compiler) like(e condition.Like) (sqlWriter, config.Problems) {
	if anchor, err := c.anchor([]condition.Operand{e.Operand, e.Pattern}); err == nil && anchor.Type.Kind != schema.Text {
		return c.fail("LIKE needs text, and %s is not; use a computed column", anchor.Name)
	}
	d := c.binding.dialect
	return c.asStored().comparison(func(sql []string) string { return d.Like(sql[0], sql[1]) }, e.Operand, e.Pattern)
}
