package semantic

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Plan is the query that answers a request. Of the caller's text it holds only
// typed values: every name in its SQL comes from the model.
//
// Each pass aggregates one source. Their rows are matched by their keys, and the outputs computed from their terms.
type Plan struct {
	// Columns names the result's columns.
	Columns       []string
	Limit, Offset int
	// InUTC is set when the session must be in UTC, since its time zone would move the periods.
	InUTC bool

	query   *Query
	dialect dialect.Dialect
	// keys holds the aliases of the period and the dimensions, and aliases that of each term.
	keys    []string
	aliases map[*term]string
	// taken holds those, and the aliases of the columns that are only on the way to them.
	taken  aliasSet
	passes []*pass
	// outputs are the result's columns, as SQL over the matched rows.
	outputs []measure
	// having filters the matched rows.
	having []predicate
	order  []sortKey
	seen   periodsSeen
}

// pass is one aggregation, which gives the values of some terms for each key.
type pass struct {
	aggregation
	terms []*term
	// framed is nil unless the request has frames. The aggregation's rows are then not yet the pass's.
	framed *framing
}

// Plan needs the ExtentQueries to have been read.
func (q *Query) Plan() (*Plan, error) {
	p := &Plan{
		Columns: q.resultNames, Limit: q.limit, Offset: q.offset,
		query: q, dialect: q.model.Dialect, aliases: map[*term]string{}, taken: aliasSet{}, order: totalOrder(q.sortBy, q.groupCount()),
	}
	if q.grain != "" {
		p.keys = append(p.keys, p.taken.add(periodName))
	}
	for _, path := range q.dimensions {
		p.keys = append(p.keys, p.taken.add(path))
	}
	for _, rows := range q.sources {
		p.InUTC = p.InUTC || rows.time != nil && rows.time.valueType.Zoned
		for _, t := range rows.terms {
			p.aliases[t] = p.taken.add(t.name)
		}
	}
	if !q.hasFrames() {
		for _, rows := range q.sources {
			p.planPlainPass(rows)
		}
	} else if err := p.planFramedPasses(); err != nil {
		return nil, err
	}
	p.planOutputs()
	return p, nil
}

// planPlainPass groups a source's rows by their own period.
func (p *Plan) planPlainPass(rows *source) {
	q := p.query
	planTime := func(a *planner) (time operand) {
		time = a.planTime()
		if a.where = q.within(time, q.bounds); q.grain != "" {
			periods := q.periodsWithin(q.bounds, time, q.grain, q.periodKind())
			a.groups = []group{{operand: time, periods: periods, dayStarts: q.unclearDayStarts(time), alias: p.keys[0]}}
		}
		return time
	}
	a := q.newPlanner(rows)
	if rows.time != nil {
		a.time = planTime(a)
	}
	if rows.balance != "" {
		unfiltered := q.newPlanner(rows)
		unfiltered.planBalanceTime(planTime(unfiltered), p.taken.add("at"))
		a.balance = &unfiltered.aggregation
	}
	a.planDimensions(p.dimensionKeys())
	for _, t := range rows.terms {
		a.planMeasure(t.aggregate, t.sql, p.aliases[t])
	}
	if rows.balance != "" && a.groups == nil {
		a.nullWithoutRows()
	}
	a.planRowFilters()
	p.passes = append(p.passes, &pass{aggregation: a.aggregation, terms: rows.terms})
}

func (p *Plan) dimensionKeys() []string { return p.keys[len(p.keys)-len(p.query.dimensions):] }

func (p *Plan) planOutputs() {
	q, names := p.query, aliasSet{}
	for _, key := range p.keys {
		p.outputs = append(p.outputs, measure{sql: p.dialect.Quote(key), alias: names.add(key)})
	}
	for i := range q.dimensions {
		if asText := p.dialect.Traits().BytesAsText; asText != nil && q.matchesByBytes(i) {
			output := &p.outputs[len(p.keys)-len(q.dimensions)+i]
			output.sql = asText(output.sql)
		}
	}
	if q.grain != "" && q.hasFrames() {
		p.outputs[0].sql = p.periodOfOrdinal(p.outputs[0].sql)
	} else if q.grain != "" {
		// This hides the order from Postgres, which would sort every row for it, and not hash them.
		p.outputs[0].sql = "coalesce(" + p.outputs[0].sql + ", NULL)"
	}
	for _, o := range q.outputs {
		p.outputs = append(p.outputs, measure{sql: o.value.sql(p.dialect, p.valueOf), alias: names.add(o.name)})
	}
	for _, f := range q.groupFilters {
		subject := f.subject
		subject.sql = f.metric.sql(p.dialect, p.valueOf)
		p.having = append(p.having, q.predicates(subject, f)...)
	}
}

// valueOf writes a term's value in a matched row, which may have come from other terms alone.
func (p *Plan) valueOf(t *term) string {
	value := p.dialect.Quote(p.aliases[t])
	if len(p.passes) == 1 && p.passes[0].framed == nil {
		return value
	}
	// A balance without rows is not known.
	isBalance := func(rows *source) bool { return rows.balance != "" && slices.Contains(rows.terms, t) }
	if empty := whenEmpty(p.dialect, t.aggregate); empty != "" && !slices.ContainsFunc(p.query.sources, isBalance) {
		return "coalesce(" + value + ", " + empty + ")"
	}
	return value
}

// aliasSet holds aliases in lower case, since some engines ignore it.
type aliasSet map[string]bool

// add returns an alias that the set did not have.
func (s aliasSet) add(name string) string {
	alias := newAlias(name, func(alias string) bool { return s[strings.ToLower(alias)] })
	s[strings.ToLower(alias)] = true
	return alias
}

// totalOrder breaks ties by the groups, so that a limit and an offset always keep the same rows.
// Without groups there is one row, and nothing to sort.
func totalOrder(first sortKey, groups int) []sortKey {
	if groups == 0 {
		return nil
	}
	order := []sortKey{first}
	for position := range groups {
		if position != first.position {
			order = append(order, sortKey{position: position})
		}
	}
	return order
}

// Checks lists the side queries that look for what would make the plan's numbers wrong.
func (p *Plan) Checks() []SideQuery { return append(p.unreadableQueries(), p.duplicateKeyQueries()...) }

// falseValue stands in a scope that lacks a summary's pooled column.
var falseValue = schema.Value{Type: schema.Type{Kind: schema.Bool}, Text: "false"}
