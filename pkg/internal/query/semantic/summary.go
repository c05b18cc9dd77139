package semantic

import (
	"slices"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// A summary's pooled row has NULL in its group columns, and so does a real group whose value is NULL.

// separatePooledRow keeps that row out of such a group, and out of any filter on a group column.
func (r *resolver) separatePooledRow(Request) error {
	if r.base.Summary == nil {
		return nil
	}
	pooled, err := r.resolveColumn(config.PooledColumn)
	if err != nil {
		return err
	}
	isPooled := func(c *column) bool { return c.via == nil && c.name == pooled.name }
	if (r.grain != "" || len(r.dimensions) > 0) && !slices.ContainsFunc(r.dimensions, isPooled) {
		r.dimensions = append(r.dimensions, pooled)
	}
	picksGroups := func(f filter) bool {
		return f.column != nil && (f.column.via != nil || slices.Contains(r.base.Summary.By, f.column.name))
	}
	if slices.ContainsFunc(r.filters, picksGroups) {
		notPooled := filterValue{Value: schema.Value{Type: pooled.valueType, Text: "false"}}
		r.filters = append(r.filters, filter{column: pooled, op: equal, values: []filterValue{notPooled}})
	}
	return nil
}

// showsPeople reports whether a metric is a summary's people, which has its column's name, and is in the result.
// A filter on that name then means the number that the caller will see.
func (r *resolver) showsPeople(declared *config.Metric) bool {
	isPeople := func(m *metric) bool { return m.name == config.PeopleColumn }
	return r.base.Summary != nil && declared.Name == config.PeopleColumn && slices.ContainsFunc(r.metrics, isPeople)
}

// isSummarized reports whether a summary computes the column, so that its values always fit their type.
func (a *aggregation) isSummarized(o operand) bool {
	return a.base.Summary != nil && o.table == a.base.Name && !slices.Contains(a.base.Summary.By, o.name)
}
