package semantic

import (
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/query/calendar"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// aggregation is one scan of a dataset's rows:
//
//	SELECT groups, measures FROM base LEFT JOIN joins WHERE where GROUP BY groups
type aggregation struct {
	source  *source
	base    *policy.View
	joins   []*join
	where   []predicate
	lookups []lookup
	// anyOf, if set, holds lists of predicates, of which one must hold in full.
	anyOf [][]predicate
	// time is the source's time column, if that is read.
	time operand
	// balance, if set, has one measure, which gives the only times whose rows count.
	balance  *aggregation
	groups   []group
	measures []measure
	// typedReads lists the columns whose values must fit their types for the answer to be right.
	typedReads []typedRead
}

// group is a grouping key, and an output of its aggregation.
type group struct {
	operand operand
	// periods, if set, turns a time into its period's start.
	periods *dialect.Periods
	// dayStarts override periods for a few dates.
	dayStarts []dayStarts
	// cuts, if set, turn a time into the number of them that it has reached.
	cuts            []schema.Value
	asText, byBytes bool
	alias           string
}

// measure is an output that aggregates the rows of each group.
type measure struct {
	sql, alias string
	// faster, if set, gives the same value from internal columns, which the SQL that is shown cannot name.
	faster string
}

// operand is a column in the FROM clause or, if sql is set, what that gives.
type operand struct {
	table, name, sql string
	valueType        schema.Type
	// zone is that in which a timestamp without one is written.
	zone *time.Location
}

// predicate compares an operand with values.
type predicate struct {
	operand operand
	op      operator
	values  []schema.Value
	// days, if set, compares the start of the operand's day.
	days *dialect.Periods
	// or is a predicate that may hold in this one's place.
	or *predicate
}

// planner builds an aggregation of a source. Aliases are handed out in order of first use.
type planner struct {
	aggregation
	query   *Query
	dialect dialect.Dialect
	joinOf  map[*hop]*join
}

func (q *Query) newPlanner(rows *source) *planner {
	return &planner{aggregation: aggregation{source: rows, base: rows.base}, query: q, dialect: q.model.Dialect, joinOf: map[*hop]*join{}}
}

func (p *planner) planTime() operand {
	time := p.planColumn(p.source.time)
	p.addTypedRead(p.source.time.path, time)
	return time
}

// within bounds the bare column, so that the engine can use its index.
func (t *timeline) within(time operand, r calendar.Range) (bounds []predicate) {
	if r.Start.After(calendar.Beginning) {
		bounds = append(bounds, predicate{operand: time, op: atLeast, values: []schema.Value{t.boundAt(r.Start, time)}})
	}
	if r.End.Before(calendar.Ending) {
		bounds = append(bounds, predicate{operand: time, op: less, values: []schema.Value{t.boundAt(r.End, time)}})
	}
	return bounds
}

func (p *planner) planDimensions(aliases []string) {
	for i, dimension := range p.source.dimensions {
		g := group{operand: operand{sql: p.dialect.Literal(falseValue)}, alias: aliases[i]}
		if dimension != nil {
			g.operand, g.asText, g.byBytes = p.planColumn(dimension), p.query.matchesAsText(i), p.query.matchesByBytes(i)
		}
		p.groups = append(p.groups, g)
	}
}

// planMeasure adds an aggregate's SQL, or a part of it.
func (p *planner) planMeasure(a *aggregate, sql, alias string) {
	p.planTypedReads(a)
	m := measure{sql: sql, alias: alias}
	if sql == a.sql && !p.query.readsWholeRows {
		m.faster = a.view.MetricSQL()[a.name]
	}
	p.measures = append(p.measures, m)
}

// nullWithoutRows is for an aggregation without groups, which gives a row even if it reads none.
func (p *planner) nullWithoutRows() {
	guarded := func(sql string) string { return "CASE WHEN count(*) > 0 THEN " + sql + " END" }
	for i := range p.measures {
		m := &p.measures[i]
		m.sql = guarded(m.sql)
		if m.faster != "" {
			m.faster = guarded(m.faster)
		}
	}
}

func (p *planner) planTypedReads(a *aggregate) {
	for _, c := range a.typedReads {
		p.addTypedRead(c.Name, operand{table: p.base.Name, name: c.Name, valueType: c.Type})
	}
}

// planBalanceTime adds the measure that finds the time at which a balance is read.
func (p *planner) planBalanceTime(time operand, alias string) {
	p.measures = append(p.measures, measure{sql: p.source.extreme() + "(" + printer{dialect: p.dialect}.compared(time) + ")", alias: alias})
}

// extreme is the function that picks a balance's time.
func (s *source) extreme() string {
	if s.balance == config.BalanceFirst {
		return "min"
	}
	return "max"
}

func (p *planner) planRowFilters() {
	for _, f := range p.source.filters {
		subject := p.planColumn(f.column)
		if dependsOnType(f.op, subject.valueType) {
			p.addTypedRead(f.column.path, subject)
		}
		p.where = append(p.where, p.query.predicates(subject, f)...)
	}
	for _, l := range p.source.lookups {
		p.planLookup(l)
	}
}
