package semantic

import (
	"cmp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/policy/masknotice"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/suggest"
)

const (
	defaultLimit = 100
	// maxItems bounds the metrics, the dimensions and the filters, each.
	maxItems = 50
	// periodName names the result's column for the time grain.
	periodName = "period"
)

// resolved is a valid request. Its names are replaced by what they mean to the
// role, and its values have types.
type resolved struct {
	base *policy.View
	// timeColumn is nil unless the request has a grain or a time range.
	timeColumn *column
	// grain is empty unless the result has a period.
	grain      dialect.Grain
	dimensions []*column
	metrics    []*metric
	// filters starts with those that stand for since and until.
	filters []filter
	lookups []lookup
	// resultNames names the result's columns: the period, the dimensions, then the metrics.
	resultNames []string
	sortBy      sortKey
	limit       int
	masks       *masknotice.Uses
}

// sortKey is a column of the result, counted from 0, and a direction.
type sortKey struct {
	position   int
	descending bool
}

// groupCount is the number of the result's columns that come before the metrics.
func (q *resolved) groupCount() int { return len(q.resultNames) - len(q.metrics) }

// resolver holds one resolve under way.
type resolver struct {
	resolved
	model Model
	// hops holds each reference that a path has followed, once.
	hops []*hop
}

func invalid(format string, args ...any) error {
	return fault.New(fault.InvalidArgument, format, args...)
}

// resolve reports the request's first mistake, in the order of its steps.
func resolve(model Model, request Request) (*resolved, error) {
	if max(len(request.Metrics), len(request.Dimensions), len(request.Filters)) > maxItems {
		return nil, invalid("give at most %d each of metrics, dimensions and filters", maxItems)
	}
	if request.Limit < 0 {
		return nil, invalid("limit must be 1 or more")
	}
	r := &resolver{model: model, resolved: resolved{
		base:  model.Views[request.Dataset],
		limit: cmp.Or(request.Limit, defaultLimit),
		masks: policy.MaskUses(model.Dialect.Syntax(), model.Views),
	}}
	for _, step := range []func(Request) error{
		r.resolveTime, r.resolveDimensions, r.resolveMetrics, r.resolveFilters, r.separatePooledRow, r.checkWholeRows,
	} {
		if err := step(request); err != nil {
			return nil, err
		}
	}
	r.nameResult()
	if err := r.resolveOrder(request); err != nil {
		return nil, err
	}
	return &r.resolved, nil
}

func (r *resolver) resolveTime(request Request) (err error) {
	if request.TimeGrain == "" && request.Since == "" && request.Until == "" {
		return nil
	}
	if r.base.TimeColumn == "" {
		return invalid("dataset %s has no time_column, so time_grain, since and until do not apply; use dimensions and filters", r.base.Name)
	}
	if r.timeColumn, err = r.resolveColumn(r.base.TimeColumn); err != nil {
		return err
	}
	r.grain = dialect.Grain(strings.ToLower(request.TimeGrain))
	if r.grain != "" && !slices.Contains(dialect.Grains, r.grain) {
		return invalid("time_grain %.40q is not one of %v", request.TimeGrain, dialect.Grains)
	}
	if err := r.resolveTimeBound("since", atLeast, request.Since); err != nil {
		return err
	}
	return r.resolveTimeBound("until", less, request.Until)
}

func (r *resolver) resolveTimeBound(argument string, op operator, text string) error {
	if text == "" {
		return nil
	}
	value, err := parseValue(text, r.timeColumn.valueType)
	if err != nil {
		return invalid("%s is %.40q: %v", argument, text, err)
	}
	r.filters = append(r.filters, filter{column: r.timeColumn, op: op, values: []filterValue{value}})
	return nil
}

func (r *resolver) resolveDimensions(request Request) error {
	for i, path := range request.Dimensions {
		if slices.Contains(request.Dimensions[:i], path) {
			return invalid("dimension %q is given twice", path)
		}
		dimension, err := r.resolveColumn(path)
		if err != nil {
			return err
		}
		r.dimensions = append(r.dimensions, dimension)
		r.masks.NoteMatched(dimension.origin)
	}
	return nil
}

func (r *resolver) resolveMetrics(request Request) error {
	if len(request.Metrics) == 0 {
		return invalid("give at least one metric; %s", r.metricChoices())
	}
	for i, name := range request.Metrics {
		declared := findMetric(r.base, name)
		switch {
		case declared == nil:
			return invalid("there is no metric %.80q; %s%s", name, r.metricChoices(), suggest.Hint(name, metricNames(r.base)))
		case slices.Contains(request.Metrics[:i], name):
			return invalid("metric %q is given twice", name)
		}
		r.metrics = append(r.metrics, r.resolveMetric(declared))
	}
	return nil
}

func (r *resolver) metricChoices() string {
	if len(r.base.Metrics) == 0 {
		return "dataset " + r.base.Name + " has none"
	}
	return "dataset " + r.base.Name + " has " + strings.Join(metricNames(r.base), ", ")
}

// nameResult gives the result's columns distinct names. The period keeps its
// own, then a metric does, and another column of that name becomes DATASET.NAME.
func (r *resolver) nameResult() {
	var names []string
	hasPeriod := r.grain != ""
	if hasPeriod {
		names = append(names, periodName)
	}
	for _, dimension := range r.dimensions {
		names = append(names, dimension.path)
	}
	for _, m := range r.metrics {
		names = append(names, m.name)
	}
	for i, name := range slices.Backward(names) {
		isPeriod := hasPeriod && i == 0
		clashes := hasPeriod && name == periodName || slices.Contains(names[i+1:], name)
		for clashes && !isPeriod && slices.Contains(names, name) {
			name = r.base.Name + "." + name
		}
		names[i] = name
	}
	r.resultNames = names
}

// resolveOrder sorts by order_by, else by the period, else by the first metric.
func (r *resolver) resolveOrder(request Request) error {
	descending := request.Descending == nil || *request.Descending
	switch {
	case request.OrderBy != "":
		position := slices.Index(r.resultNames, request.OrderBy)
		if position < 0 {
			return invalid("order_by %.80q is not a column of the result, which has %s%s",
				request.OrderBy, strings.Join(r.resultNames, ", "), suggest.Hint(request.OrderBy, r.resultNames))
		}
		r.sortBy = sortKey{position, descending}
	case r.grain != "":
		r.sortBy = sortKey{position: 0, descending: false}
	default:
		r.sortBy = sortKey{r.groupCount(), descending}
	}
	firstDimension := r.groupCount() - len(r.dimensions)
	if at := r.sortBy.position - firstDimension; at >= 0 && at < len(r.dimensions) {
		r.masks.NoteComputed(r.dimensions[at].origin)
	}
	return nil
}
