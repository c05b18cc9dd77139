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

// SQL writes the query over the datasets. value writes each value: as a
// placeholder to run it, or as a literal to show it. instead replaces the SQL
// of the metrics that it names.
func (p *Plan) SQL(value func(schema.Value) string, instead map[string]string, limit int) string {
	outputs, aliases := make([]string, len(p.outputs)), make([]string, len(p.outputs))
	for i, o := range p.outputs {
		outputs[i], aliases[i] = cmp.Or(instead[o.metric], o.sql)+" AS "+o.alias, o.alias
	}
	sql := "SELECT " + strings.Join(outputs, ", ") + " FROM " + p.model.Dialect.Quote(p.base.Name)
	for _, j := range p.joins {
		sql += p.joinSQL(j)
	}
	sql += p.whereSQL(p.where, value)
	if p.groups > 0 {
		positions := make([]string, p.groups)
		for i := range positions {
			positions[i] = strconv.Itoa(i + 1)
		}
		sql += " GROUP BY " + strings.Join(positions, ", ")
	}
	if len(p.having) > 0 {
		// Not HAVING, where engines disagree on whether a name is an alias or a column.
		sql = "SELECT " + strings.Join(aliases[:len(p.Columns)], ", ") + " FROM (" + sql + ") AS metric_rows" + p.whereSQL(p.having, value)
	}
	if len(p.order) > 0 {
		sql += " ORDER BY " + strings.Join(p.order, ", ")
	}
	return sql + " LIMIT " + strconv.Itoa(limit)
}

func (p *Plan) joinSQL(j *join) string {
	quote := p.model.Dialect.Quote
	var columns []string
	for _, name := range slices.Sorted(maps.Keys(j.exposed)) {
		columns = append(columns, quote(name)+" AS "+quote(j.exposed[name]))
	}
	return " LEFT JOIN (SELECT " + strings.Join(columns, ", ") + " FROM " + quote(j.view.Name) + ") AS " + quote(j.alias) +
		" ON " + strings.Join(j.on, " AND ")
}

func (p *Plan) whereSQL(tests []test, value func(schema.Value) string) string {
	sql, keyword := "", " WHERE "
	for _, t := range tests {
		sql, keyword = sql+keyword+p.testSQL(t, value), " AND "
	}
	return sql
}

func (p *Plan) testSQL(t test, value func(schema.Value) string) string {
	if other := t.or; other != nil {
		t.or = nil
		return "(" + p.testSQL(t, value) + " OR " + p.testSQL(*other, value) + ")"
	}
	if t.byDay {
		t.sql = p.model.Dialect.Truncate(t.sql, t.t, "day")
	}
	switch t.op {
	case "like":
		return p.model.Dialect.ColumnLike(t.sql, t.t, t.values[0].Text, value)
	case "is null", "is not null":
		return t.sql + " " + strings.ToUpper(t.op)
	}
	compared := dialect.TypingOf(p.model.Dialect)
	column, values := compared.ComparedColumn(t.sql, t.t), make([]string, len(t.values))
	for i, v := range t.values {
		values[i] = compared.ComparedValue(value(v), t.sql, t.t)
	}
	typed := compared.TypeTest(t.sql, t.t)
	if typed != "" && t.readsValue() {
		column = typed + " AND " + column
	}
	if t.op == "in" || t.op == "not in" {
		return column + " " + strings.ToUpper(t.op) + " (" + strings.Join(values, ", ") + ")"
	}
	return column + " " + t.op + " " + values[0]
}

// orderTerm puts NULL last, on which engines otherwise differ.
func orderTerm(column int, descending bool) string {
	if descending {
		return strconv.Itoa(column+1) + " DESC NULLS LAST"
	}
	return strconv.Itoa(column+1) + " ASC NULLS LAST"
}
