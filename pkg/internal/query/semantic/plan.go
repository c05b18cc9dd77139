package semantic

import (
	"cmp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/policy/masked"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/suggest"
)

const (
	defaultLimit = 100
	// maxItems bounds the metrics, the dimensions and the filters, each.
	maxItems  = 50
	periodKey = "period"
)

// Model is what a role can see on one connection.
type Model struct {
	Dialect    dialect.Dialect
	Access     *policy.Access
	Views      map[string]*policy.View
	MetricType func(dataset, metric string) schema.Type
}

// Plan is a valid request. Of the caller's text it holds only typed values:
// every name in its SQL comes from the model.
type Plan struct {
	// Columns names the result's columns.
	Columns []string
	Limit   int
	// InUTC is set when the time column would move with the session's time zone, which periods must not.
	InUTC bool
	// Masks holds what the request does with masked columns.
	Masks *masked.Uses

	model Model
	base  *policy.View
	joins []*join
	// outputs holds the groups, then the metrics asked for, then any that only
	// a filter needs.
	outputs       []output
	groups        int
	where, having []test
	order         []string
	loose         []looseColumn
}

type output struct {
	sql, alias string
	// metric is empty for a group.
	metric string
	origin *masked.Column
}

func invalid(format string, args ...any) error {
	return fault.New(fault.InvalidArgument, format, args...)
}

// NewPlan checks a request for a dataset that is in the model.
func NewPlan(model Model, request Request) (*Plan, error) {
	if max(len(request.Metrics), len(request.Dimensions), len(request.Filters)) > maxItems {
		return nil, invalid("give at most %d each of metrics, dimensions and filters", maxItems)
	}
	if request.Limit < 0 {
		return nil, invalid("limit must be 1 or more")
	}
	p := &Plan{model: model, base: model.Views[request.Dataset], Limit: cmp.Or(request.Limit, defaultLimit)}
	p.Masks = policy.MaskUses(model.Dialect.Syntax(), model.Views)
	for _, step := range []func(Request) error{p.addTime, p.addDimensions, p.addMetrics, p.addFilters, p.renameClashes, p.addOrder} {
		if err := step(request); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Plan) addTime(request Request) error {
	if request.TimeGrain == "" && request.Since == "" && request.Until == "" {
		return nil
	}
	if p.base.TimeColumn == "" {
		return invalid("dataset %s has no time_column, so time_grain, since and until do not apply; use dimensions and filters", p.base.Name)
	}
	clock, err := p.column(p.base.TimeColumn)
	if err != nil {
		return err
	}
	p.watch(p.base.TimeColumn, clock)
	p.InUTC = clock.t.Zoned
	if request.TimeGrain != "" {
		grain := dialect.Grain(strings.ToLower(request.TimeGrain))
		if !slices.Contains(dialect.Grains, grain) {
			return invalid("time_grain %.40q is not one of %v", request.TimeGrain, dialect.Grains)
		}
		p.addColumn(periodKey, p.model.Dialect.Truncate(clock.sql, clock.t, grain))
	}
	for _, bound := range []struct{ argument, op, text string }{{"since", ">=", request.Since}, {"until", "<", request.Until}} {
		if bound.text == "" {
			continue
		}
		value, err := schema.Parse(bound.text, clock.t)
		if err != nil {
			return invalid("%s is %.40q: %v", bound.argument, bound.text, err)
		}
		p.where = append(p.where, test{operand: clock, op: bound.op, values: []schema.Value{value}})
	}
	return nil
}

func (p *Plan) addDimensions(request Request) error {
	for i, name := range request.Dimensions {
		if slices.Contains(request.Dimensions[:i], name) {
			return invalid("dimension %q is given twice", name)
		}
		dimension, err := p.column(name)
		if err != nil {
			return err
		}
		p.addColumn(name, dimension.sql)
		p.outputs[len(p.outputs)-1].origin = dimension.origin
		p.Masks.Match(dimension.origin)
	}
	p.groups = len(p.outputs)
	return nil
}

func (p *Plan) addMetrics(request Request) error {
	if len(request.Metrics) == 0 {
		return invalid("give at least one metric; %s", p.metricChoices())
	}
	for i, name := range request.Metrics {
		metric := p.metric(name)
		switch {
		case metric == nil:
			return invalid("there is no metric %.80q; %s%s", name, p.metricChoices(), suggest.Hint(name, p.metricNames()))
		case slices.Contains(request.Metrics[:i], name):
			return invalid("metric %q is given twice", name)
		}
		p.addColumn(name, p.metricSQL(metric))
		p.outputs[len(p.outputs)-1].metric = name
		p.traceMetric(metric)
	}
	return nil
}

// traceMetric notes what a metric does with masked columns, and returns the one whose values it gives.
func (p *Plan) traceMetric(metric *config.Metric) *masked.Column {
	return p.Masks.Trace("SELECT " + policy.Enclose(metric.SQL.Text) + " FROM " + p.model.Dialect.Quote(p.base.Name))
}

// renameClashes gives the result's columns distinct names. The period keeps its
// own, then a metric, and another of that name becomes DATASET.NAME.
func (p *Plan) renameClashes(request Request) error {
	for i, name := range slices.Backward(p.Columns) {
		isPeriod := request.TimeGrain != "" && i == 0
		clashes := request.TimeGrain != "" && name == periodKey || slices.Contains(p.Columns[i+1:], name)
		for clashes && !isPeriod && slices.Contains(p.Columns, name) {
			name = p.base.Name + "." + name
		}
		p.Columns[i] = name
	}
	return nil
}

func (p *Plan) metric(name string) *config.Metric {
	if at := slices.Index(p.metricNames(), name); at >= 0 {
		return &p.base.Metrics[at]
	}
	return nil
}

func (p *Plan) metricNames() []string {
	names := make([]string, len(p.base.Metrics))
	for i, metric := range p.base.Metrics {
		names[i] = metric.Name
	}
	return names
}

func (p *Plan) metricChoices() string {
	if len(p.base.Metrics) == 0 {
		return "dataset " + p.base.Name + " has none"
	}
	return "dataset " + p.base.Name + " has " + strings.Join(p.metricNames(), ", ")
}

func (p *Plan) addColumn(name, sql string) {
	p.Columns = append(p.Columns, name)
	p.addOutput(name, sql)
}

// addOutput gives each output an alias of its own that every engine accepts.
func (p *Plan) addOutput(name, sql string) string {
	alias := p.model.Dialect.Quote(plainName(name, func(candidate string) bool {
		return slices.ContainsFunc(p.outputs, func(o output) bool { return strings.EqualFold(o.alias, p.model.Dialect.Quote(candidate)) })
	}))
	p.outputs = append(p.outputs, output{sql: sql, alias: alias})
	return alias
}

func (p *Plan) addOrder(request Request) error {
	first, descending := p.groups, true
	switch {
	case request.OrderBy != "":
		if first = slices.Index(p.Columns, request.OrderBy); first < 0 {
			return invalid("order_by %.80q is not a column of the result, which has %s%s",
				request.OrderBy, strings.Join(p.Columns, ", "), suggest.Hint(request.OrderBy, p.Columns))
		}
	case request.TimeGrain != "":
		first = 0
	}
	if request.OrderBy == "" && request.TimeGrain != "" {
		descending = false
	} else if request.Descending != nil {
		descending = *request.Descending
	}
	if p.groups == 0 {
		return nil
	}
	p.Masks.Compute(p.outputs[first].origin)
	p.order = []string{orderTerm(first, descending)}
	for i := range p.groups {
		if i != first {
			p.order = append(p.order, orderTerm(i, false))
		}
	}
	return nil
}
