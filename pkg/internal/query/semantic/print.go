package semantic

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// printer writes an aggregation. Each clause starts with a space, and is empty if it has no items.
type printer struct {
	dialect dialect.Dialect
	value   WriteValue
	// isShown is described at ShownSQL.
	isShown bool
}

func (w printer) aggregation(a *aggregation) string {
	outputs := slices.Concat(w.groups(a.groups), w.measures(a.measures))
	var atBalance []string
	if a.balance != nil {
		at := w.dialect.Quote(a.balance.measures[0].alias)
		atBalance = append(atBalance, w.compared(a.time)+" IN (SELECT "+at+" FROM ("+w.aggregation(a.balance)+") AS balance_times)")
	}
	return "SELECT " + strings.Join(outputs, ", ") + w.from(a) + w.where(a, atBalance...) + groupByFirst(len(a.groups))
}

func (w printer) groups(groups []group) (outputs []string) {
	for _, g := range groups {
		outputs = append(outputs, w.group(g)+" AS "+w.dialect.Quote(g.alias))
	}
	return outputs
}

func (w printer) group(g group) string {
	switch sql := w.comparable(g.operand); {
	case g.periods != nil:
		return w.startOfPeriod(sql, g)
	case g.byBytes:
		return w.dialect.Traits().Bytewise(w.dialect.AsText(sql, g.operand.valueType))
	case g.asText:
		return w.dialect.AsText(sql, g.operand.valueType)
	case g.cuts == nil:
		return sql
	}
	sql := "CASE"
	for i, cut := range g.cuts {
		sql += fmt.Sprintf(" WHEN %s THEN %d", w.comparison(predicate{operand: g.operand, op: less, values: []schema.Value{cut}}), i)
	}
	return sql + " ELSE " + strconv.Itoa(len(g.cuts)) + " END"
}

func (w printer) measures(measures []measure) (outputs []string) {
	for _, m := range measures {
		sql, alias := m.sql, w.dialect.Quote(m.alias)
		if m.faster != "" && !w.isShown {
			sql = m.faster
		}
		if sql != alias {
			sql += " AS " + alias
		}
		outputs = append(outputs, sql)
	}
	return outputs
}

func groupByFirst(count int) string {
	positions := make([]string, count)
	for i := range positions {
		positions[i] = strconv.Itoa(i + 1)
	}
	return clause(" GROUP BY ", positions, ", ")
}

func (w printer) from(a *aggregation) string {
	sql := " FROM " + w.dialect.Quote(a.base.Name)
	for _, j := range a.joins {
		sql += w.join(j)
	}
	return sql
}

func (w printer) join(j *join) string {
	quote := w.dialect.Quote
	var columns, conditions []string
	for _, name := range slices.Sorted(maps.Keys(j.renamed)) {
		columns = append(columns, quote(name)+" AS "+quote(j.renamed[name]))
	}
	for _, on := range j.on {
		from := dialect.AlignZone(w.dialect, w.operand(on.from), on.from.valueType, on.to.valueType)
		conditions = append(conditions, from+" = "+w.operand(on.to))
	}
	keyword := " LEFT JOIN"
	if j.lookups != nil {
		keyword = " JOIN"
	}
	return keyword + " (" + selectFrom(columns, quote(j.view.Name)) + clause(" WHERE ", w.lookups(j.lookups), " AND ") +
		") AS " + quote(j.alias) + " ON " + strings.Join(conditions, " AND ")
}

func (w printer) operand(o operand) string {
	if o.sql != "" {
		return o.sql
	}
	return w.dialect.Quote(o.table) + "." + w.dialect.Quote(o.name)
}

// comparable is operand for a value that is grouped or compared.
func (w printer) comparable(o operand) string { return w.converted(w.operand(o), o.valueType) }

// compared is comparable for a value that is put in order, as SQLite's times cannot be while they are text.
func (w printer) compared(o operand) string {
	return dialect.TypingOf(w.dialect).ComparedColumn(w.comparable(o), o.valueType)
}

func (w printer) converted(sql string, t schema.Type) string {
	if conversion := dialect.ConversionOf(w.dialect, t); conversion != nil {
		return conversion.SQL(sql)
	}
	return sql
}

func (w printer) predicate(p predicate) string {
	if p.or != nil {
		return "(" + w.comparison(p) + " OR " + w.predicate(*p.or) + ")"
	}
	return w.comparison(p)
}

func (w printer) comparison(p predicate) string {
	subject, t, op := w.comparable(p.operand), p.operand.valueType, strings.ToUpper(string(p.op))
	if p.days != nil {
		subject = w.dialect.StartOfPeriod(subject, t, *p.days)
	}
	switch {
	case p.op == like:
		return w.dialect.ColumnLike(subject, t, p.values[0].Text, w.value)
	case p.op == ilike, p.op == contains:
		return w.dialect.Matches(subject, t, dialect.Pattern{Text: p.values[0].Text, Anywhere: p.op == contains}, w.value)
	case p.op.testsNull():
		return w.operand(p.operand) + " " + op
	}
	typing := dialect.TypingOf(w.dialect)
	left, values := typing.ComparedColumn(subject, t), make([]string, len(p.values))
	for i, v := range p.values {
		values[i] = typing.ComparedValue(w.value(v), &v, subject, t)
	}
	if typeTest := typing.TypeTest(subject, t); typeTest != "" && dependsOnType(p.op, t) {
		left = typeTest + " AND " + left
	}
	if p.op.takesList() {
		return left + " " + op + " (" + strings.Join(values, ", ") + ")"
	}
	return left + " " + op + " " + values[0]
}

func (w printer) predicates(predicates []predicate) (conjuncts []string) {
	for _, p := range predicates {
		conjuncts = append(conjuncts, w.predicate(p))
	}
	return conjuncts
}

func (w printer) where(a *aggregation, further ...string) string {
	conjuncts := slices.Concat(w.lookups(a.lookups), w.predicates(a.where))
	if a.anyOf != nil {
		var alternatives []string
		for _, all := range a.anyOf {
			alternatives = append(alternatives, strings.Join(w.predicates(all), " AND "))
		}
		conjuncts = append(conjuncts, "("+strings.Join(alternatives, " OR ")+")")
	}
	return clause(" WHERE ", append(conjuncts, further...), " AND ")
}

func clause(keyword string, items []string, separator string) string {
	if len(items) == 0 {
		return ""
	}
	return keyword + strings.Join(items, separator)
}
