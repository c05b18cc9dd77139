package semantic

import (
	"slices"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/policy/masknotice"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// This file holds all of this package that depends on the kind of a metric. There is one kind:
// an SQL aggregate over the rows of the request's dataset, such as sum(amount).
//
// A new kind is read by package config and checked by package policy. Here it gets
//   - its operands and its refusals in resolveMetric, and
//   - its place in the query in planMetric. One that is computed from other
//     metrics belongs in the Plan, above its aggregation. One that reads other rows,
//     such as those of an earlier period, needs an aggregation of its own.
//
// print.go knows no kinds. It changes only if a Plan gains a new part.

// metric is one of the role's metrics, resolved.
type metric struct {
	name string
	// aggregate is the operator's SQL, in parentheses.
	aggregate string
	// valueType is the type of its values as the role sees them.
	valueType schema.Type
	// origin is the masked column whose values it returns, as max(email) does. It is nil for most metrics.
	origin *masknotice.Column
	// readsInternal is set if aggregate names an internal column, as a summary's mean does for its weights.
	readsInternal bool
}

// resolveMetric also records what the metric does with masked columns.
func (r *resolver) resolveMetric(declared *config.Metric) *metric {
	m := &metric{name: declared.Name, aggregate: policy.Enclose(declared.SQL.Text), valueType: r.model.MetricType(r.base.Name, declared.Name)}
	if summary := r.base.Summary; summary != nil {
		m.readsInternal = slices.ContainsFunc(summary.Means, func(mean config.Mean) bool { return mean.Metric() == m.name })
	}
	if m.origin = r.masks.Trace(r.selectOnly(m)); m.origin != nil {
		// The catalog has the type of the raw values.
		switch r.protectionOf(m.origin).Mask {
		case policy.Pseudonym:
			m.valueType = schema.Type{Kind: schema.Text}
		case policy.Year, policy.Month:
			m.valueType = schema.Type{Kind: schema.Date}
		}
	}
	return m
}

func (r *resolver) selectOnly(m *metric) string {
	return "SELECT " + m.aggregate + " FROM " + r.model.Dialect.Quote(r.base.Name)
}

// checkWholeRows keeps a metric such as max(to_json(users)::text) out of a query whose views have internal columns.
func (r *resolver) checkWholeRows(Request) error {
	metrics := slices.Clone(r.metrics)
	for _, f := range r.filters {
		if f.metric != nil {
			metrics = append(metrics, f.metric)
		}
	}
	other := "a lookup"
	if at := slices.IndexFunc(metrics, func(m *metric) bool { return m.readsInternal }); at >= 0 {
		other = "metric " + metrics[at].name
	} else if r.lookups == nil {
		return nil
	}
	for _, m := range metrics {
		parsed, err := r.model.Dialect.Parse(r.selectOnly(m), policy.Datasets(r.model.Views))
		if !m.readsInternal && (err != nil || parsed.Facts().AllColumns) {
			return invalid("metric %s reads whole rows, so it cannot be in one request with %s; ask for it apart", m.name, other)
		}
	}
	return nil
}

// planMetric makes the query compute a metric, and returns the output that holds it.
// Unless inResult is set, only a filter reads that output.
func (p *planner) planMetric(m *metric, inResult bool) operand {
	// Where a column can hold any value, the dialect makes the aggregate take an unreadable one as NULL.
	sql, reads := dialect.TypingOf(p.dialect).Metric(m.aggregate, p.base.Schema)
	for _, c := range reads {
		p.addTypedRead(c.Name, operand{table: p.base.Name, name: c.Name, valueType: c.Type})
	}
	alias := p.newOutputAlias(m.name)
	p.measures = append(p.measures, measure{metric: m.name, sql: sql, alias: alias, inResult: inResult})
	return operand{name: alias, valueType: m.valueType}
}

// findMetric returns the view's metric of that name, or nil.
func findMetric(view *policy.View, name string) *config.Metric {
	if at := slices.IndexFunc(view.Metrics, func(m config.Metric) bool { return m.Name == name }); at >= 0 {
		return &view.Metrics[at]
	}
	return nil
}

func metricNames(view *policy.View) []string {
	names := make([]string, len(view.Metrics))
	for i, m := range view.Metrics {
		names[i] = m.Name
	}
	return names
}
