package semantic

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// SQL writes the query over the datasets. value writes each value's placeholder.
// metricOverrides holds, by name, SQL that replaces that of the result's metrics.
func (p *Plan) SQL(value func(schema.Value) string, metricOverrides map[string]string, limit int) string {
	return p.print(printer{dialect: p.dialect, value: value}, metricOverrides, limit)
}

// ShownSQL is the query for the caller and the audit log. It has literals, so that it can be run as it stands, unless it
// has a summary's mean or a lookup, which no caller's SQL can compute. A lookup reads lookup(column) IN (?).
func (p *Plan) ShownSQL(limit int) string {
	return p.print(printer{dialect: p.dialect, value: p.dialect.Literal, hidesLookups: true}, nil, limit)
}

func (p *Plan) print(w printer, metricOverrides map[string]string, limit int) string {
	sql := w.aggregation(&p.aggregation, metricOverrides)
	if len(p.having) > 0 {
		// Not HAVING, where engines disagree on whether a name is an alias or a column.
		sql = "SELECT " + w.resultAliases(&p.aggregation) + " FROM (" + sql + ") AS metric_rows" + w.where(nil, p.having, w.predicate)
	}
	return sql + orderBy(p.order) + " LIMIT " + strconv.Itoa(limit)
}

// printer writes the parts of a plan. Each clause starts with a space, and is empty if it has no items.
type printer struct {
	dialect dialect.Dialect
	value   func(schema.Value) string
	// hidesLookups is described at ShownSQL.
	hidesLookups bool
}

func (w printer) aggregation(a *aggregation, metricOverrides map[string]string) string {
	var outputs, positions []string
	for i, g := range a.groups {
		sql := w.comparable(g.operand)
		if g.grain != "" {
			sql = w.dialect.Truncate(sql, g.operand.valueType, g.grain)
		}
		outputs = append(outputs, sql+" AS "+w.dialect.Quote(g.alias))
		positions = append(positions, strconv.Itoa(i+1))
	}
	for _, m := range a.measures {
		sql := m.sql
		if m.inResult {
			sql = cmp.Or(metricOverrides[m.metric], sql)
		}
		outputs = append(outputs, sql+" AS "+w.dialect.Quote(m.alias))
	}
	return "SELECT " + strings.Join(outputs, ", ") + w.from(a) + w.where(a.lookups, a.where, w.predicate) +
		clause(" GROUP BY ", positions, ", ")
}

func (w printer) resultAliases(a *aggregation) string {
	var aliases []string
	for _, g := range a.groups {
		aliases = append(aliases, w.dialect.Quote(g.alias))
	}
	for _, m := range a.measures {
		if m.inResult {
			aliases = append(aliases, w.dialect.Quote(m.alias))
		}
	}
	return strings.Join(aliases, ", ")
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
	return keyword + " (SELECT " + strings.Join(columns, ", ") + " FROM " + quote(j.view.Name) + w.where(j.lookups, nil, nil) +
		") AS " + quote(j.alias) + " ON " + strings.Join(conditions, " AND ")
}

func (w printer) operand(o operand) string {
	if o.table == "" {
		return w.dialect.Quote(o.name)
	}
	return w.dialect.Quote(o.table) + "." + w.dialect.Quote(o.name)
}

// comparable is operand for a value that is grouped or compared.
func (w printer) comparable(o operand) string { return w.converted(w.operand(o), o.valueType) }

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
	if p.byDay {
		subject = w.dialect.Truncate(subject, t, "day")
	}
	switch {
	case p.op == like:
		return w.dialect.ColumnLike(subject, t, p.values[0].Text, w.value)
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

func (w printer) where(lookups []lookup, predicates []predicate, write func(predicate) string) string {
	conjuncts := w.lookups(lookups)
	for _, p := range predicates {
		conjuncts = append(conjuncts, write(p))
	}
	return clause(" WHERE ", conjuncts, " AND ")
}

// orderBy puts NULL last, on which engines otherwise differ.
func orderBy(keys []sortKey) string {
	terms := make([]string, len(keys))
	for i, key := range keys {
		direction := " ASC"
		if key.descending {
			direction = " DESC"
		}
		terms[i] = strconv.Itoa(key.position+1) + direction + " NULLS LAST"
	}
	return clause(" ORDER BY ", terms, ", ")
}

func clause(keyword string, items []string, separator string) string {
	if len(items) == 0 {
		return ""
	}
	return keyword + strings.Join(items, separator)
}
