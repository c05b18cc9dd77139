package semantic

import (
	"slices"
	"strconv"
	"strings"
)

// SQL writes the query over the datasets.
func (p *Plan) SQL(value WriteValue, limit int) string {
	return p.print(printer{dialect: p.dialect, value: value}, limit)
}

// ShownSQL is the query for the caller and the audit log. It has literals, so that it can be run as it stands, unless it
// has a summary's mean or a lookup, which no caller's SQL can compute. A lookup reads lookup(column) IN (?).
func (p *Plan) ShownSQL(limit int) string {
	return p.print(printer{dialect: p.dialect, value: p.dialect.Literal, isShown: true}, limit)
}

// HasFrames reports whether the plan reads other periods' rows, which makes its SQL long whatever the request's size.
func (p *Plan) HasFrames() bool { return p.query.hasFrames() }

// planPrinter writes a whole plan.
type planPrinter struct {
	printer
	plan *Plan
	// with holds the WITH clause's items so far, and tables their names.
	with   []string
	tables aliasSet
}

// part is a SELECT of the keys, and of the values of some terms under their aliases.
type part struct {
	sql   string
	terms []*term
}

func (p *Plan) print(base printer, limit int) string {
	w := &planPrinter{printer: base, plan: p, tables: aliasSet{}}
	var parts []part
	for _, pass := range p.passes {
		if pass.framed == nil {
			sql := w.aggregation(&pass.aggregation)
			if len(p.passes) > 1 {
				sql = w.withBarrier(sql)
			}
			parts = append(parts, part{sql, pass.terms})
		} else {
			parts = append(parts, w.framedParts(pass)...)
		}
	}
	sql := w.matched(parts)
	if !p.outputsAreTerms() || p.dialect.Traits().LacksNullsLast && p.order != nil {
		// Not HAVING, where engines disagree on whether a name is an alias or a column.
		sql = "SELECT " + strings.Join(w.measures(p.outputs), ", ") + " FROM (" + sql + ") AS metric_rows" +
			clause(" WHERE ", w.predicates(p.having), " AND ")
	}
	if w.with != nil {
		sql = "WITH " + strings.Join(w.with, ", ") + " " + sql
	}
	sql += p.orderBy() + " LIMIT " + strconv.Itoa(limit)
	if p.Offset > 0 {
		sql += " OFFSET " + strconv.Itoa(p.Offset)
	}
	return sql
}

// outputsAreTerms reports whether one aggregation gives the result as it is.
func (p *Plan) outputsAreTerms() bool {
	isTerm := func(o output, t *term) bool { return o.value.term == t }
	return len(p.passes) == 1 && p.passes[0].framed == nil && p.having == nil && slices.EqualFunc(p.query.outputs, p.passes[0].terms, isTerm)
}

// define adds a SELECT to the WITH clause, under a name that hides no dataset.
func (w *planPrinter) define(name, sql string) string {
	if len(w.tables) == 0 {
		for _, dataset := range w.plan.query.model.Access.Names {
			w.tables[strings.ToLower(dataset)] = true
		}
	}
	name = w.tables.add(name)
	w.with = append(w.with, name+" AS ("+sql+")")
	return name
}

// withBarrier ends an aggregation that becomes a CTE. A barrier above the grouping costs nothing,
// and lets the view do without its own, under which engines aggregate on one core.
func (w *planPrinter) withBarrier(sql string) string {
	return strings.TrimSpace(sql + " " + w.dialect.Barrier())
}

// matched gives one row for each key that any part has. A union and a grouping match NULL with NULL, which a
// full join cannot do quickly on every engine. Each union is of two, since some engines make text of two NULLs.
func (w *planPrinter) matched(parts []part) string {
	if len(parts) == 1 {
		return parts[0].sql
	}
	keys, terms, table := w.quoted(w.plan.keys), parts[0].terms, w.define("grouped", parts[0].sql)
	for _, next := range parts[1:] {
		left, right := slices.Clone(keys), slices.Clone(keys)
		for _, t := range terms {
			left, right = append(left, w.alias(t)), append(right, "NULL")
		}
		for _, t := range next.terms {
			left, right = append(left, "NULL AS "+w.alias(t)), append(right, w.alias(t))
		}
		terms = slices.Concat(terms, next.terms)
		table = w.define("stacked", selectFrom(left, table)+" UNION ALL "+selectFrom(right, w.define("grouped", next.sql)))
	}
	outputs := keys
	for _, t := range terms {
		outputs = append(outputs, w.dialect.OnlyValue(w.alias(t), t.valueType)+" AS "+w.alias(t))
	}
	return selectFrom(outputs, table) + groupByFirst(len(w.plan.keys))
}

func (w *planPrinter) alias(t *term) string { return w.dialect.Quote(w.plan.aliases[t]) }

func (w *planPrinter) quoted(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = w.dialect.Quote(name)
	}
	return quoted
}

func selectFrom(outputs []string, from string) string {
	return "SELECT " + strings.Join(outputs, ", ") + " FROM " + from
}

// orderBy puts NULL last, on which engines otherwise differ.
func (p *Plan) orderBy() string {
	var terms []string
	for _, key := range p.order {
		term := strconv.Itoa(key.position+1) + " ASC"
		if key.descending {
			term = strconv.Itoa(key.position+1) + " DESC"
		}
		if !p.dialect.Traits().LacksNullsLast {
			term += " NULLS LAST"
		} else if !key.descending {
			// This reads the matched rows. Right above a grouping, an alias in an expression could mean a dataset's column.
			terms = append(terms, p.outputs[key.position].sql+" IS NULL")
		}
		terms = append(terms, term)
	}
	return clause(" ORDER BY ", terms, ", ")
}
