package semantic

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/policy/masknotice"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Plan is the query that answers a request. Of the caller's text it holds only
// typed values: every name in its SQL comes from the model.
type Plan struct {
	// Columns names the result's columns.
	Columns []string
	Limit   int
	// InUTC is set when the session must be in UTC, since its time zone would move the periods.
	InUTC bool
	// Masks holds what the request does with masked columns.
	Masks *masknotice.Uses

	dialect     dialect.Dialect
	aggregation aggregation
	// having filters the aggregation's rows by their measures.
	having []predicate
	order  []sortKey
	// lookups holds those of the aggregation and of its joins.
	lookups []lookup
}

// aggregation is one pass over a dataset's rows:
//
//	SELECT groups, measures FROM base LEFT JOIN joins WHERE where GROUP BY groups
type aggregation struct {
	base     *policy.View
	joins    []*join
	where    []predicate
	lookups  []lookup
	groups   []group
	measures []measure
	// typedReads lists the columns whose values must fit their types for the answer to be right.
	typedReads []typedRead
}

// group is a grouping key, and an output of its aggregation.
type group struct {
	operand operand
	// grain truncates a time to its period. It is empty for a dimension.
	grain dialect.Grain
	alias string
}

// measure is an output that aggregates the rows of each group.
type measure struct {
	metric, sql, alias string
	// inResult is false for one that only a filter needs.
	inResult bool
}

// operand is a column in the FROM clause or, if table is empty, the alias of an output.
type operand struct {
	table, name string
	valueType   schema.Type
}

// predicate compares an operand with values.
type predicate struct {
	operand operand
	op      operator
	values  []schema.Value
	// byDay compares the start of the operand's day.
	byDay bool
	// or is a predicate that may hold in this one's place.
	or *predicate
}

// planner builds an aggregation. Aliases are handed out in order of first use.
type planner struct {
	aggregation
	dialect dialect.Dialect
	joinOf  map[*hop]*join
}

func plan(d dialect.Dialect, query *resolved) *Plan {
	p := &planner{aggregation: aggregation{base: query.base}, dialect: d, joinOf: map[*hop]*join{}}
	p.planGroups(query)
	resultMetrics := map[string]operand{}
	for _, m := range query.metrics {
		resultMetrics[m.name] = p.planMetric(m, true)
	}
	var having []predicate
	for _, f := range query.filters {
		if f.column != nil {
			p.planRowFilter(f)
			continue
		}
		output, planned := resultMetrics[f.metric.name]
		if !planned {
			output = p.planMetric(f.metric, false)
		}
		having = append(having, predicates(output, f)...)
	}
	for _, l := range query.lookups {
		p.planLookup(l)
	}
	return &Plan{
		Columns:     query.resultNames,
		Limit:       query.limit,
		InUTC:       query.timeColumn != nil && query.timeColumn.valueType.Zoned,
		Masks:       query.masks,
		dialect:     d,
		aggregation: p.aggregation,
		having:      having,
		order:       totalOrder(query.sortBy, len(p.groups)),
		lookups:     query.lookups,
	}
}

func (p *planner) planGroups(query *resolved) {
	if query.timeColumn != nil {
		time := p.planColumn(query.timeColumn)
		p.addTypedRead(query.timeColumn.path, time)
		if query.grain != "" {
			p.groups = append(p.groups, group{operand: time, grain: query.grain, alias: p.newOutputAlias(periodName)})
		}
	}
	for _, dimension := range query.dimensions {
		p.groups = append(p.groups, group{operand: p.planColumn(dimension), alias: p.newOutputAlias(dimension.path)})
	}
}

func (p *planner) planRowFilter(f filter) {
	subject := p.planColumn(f.column)
	if dependsOnType(f.op, subject.valueType) {
		p.addTypedRead(f.column.path, subject)
	}
	p.where = append(p.where, predicates(subject, f)...)
}

// newOutputAlias returns an alias that no output has yet.
func (p *planner) newOutputAlias(name string) string {
	return newAlias(name, func(alias string) bool {
		return slices.ContainsFunc(p.groups, func(g group) bool { return strings.EqualFold(g.alias, alias) }) ||
			slices.ContainsFunc(p.measures, func(m measure) bool { return strings.EqualFold(m.alias, alias) })
	})
}

// totalOrder breaks ties by the groups, so that a limit always keeps the same rows.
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
