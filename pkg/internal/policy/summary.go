package policy

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// A summary is bound like a dataset with sql, whose text summary_sql.go writes from its source's relation.

// addSummaryMetrics writes the metrics that every summary has.
func (d *dataset) addSummaryMetrics() {
	people := d.dialect.Quote(config.PeopleColumn)
	texts, columns := []string{"sum(" + people + ")"}, []string{config.PeopleColumn}
	for i, mean := range d.Summary.Means {
		// Engines agree on the first digits of a quotient, and not on how many to give.
		weight, digits := weightColumn(i), strconv.Itoa(decimalPlaces(mean.Step)+6)
		texts = append(texts, "round(sum("+d.dialect.Quote(mean.Column)+" * "+weight+") / sum("+weight+"), "+digits+")")
		columns = append(columns, mean.Column)
	}
	written := *d.Dataset
	written.Metrics = slices.Clone(written.Metrics)
	for i, text := range texts {
		metric := &written.Metrics[i]
		metric.SQL.Text = text
		reads := []string{d.dialect.ColumnKey(config.PeopleColumn), d.dialect.ColumnKey(columns[i])}
		d.metrics[metric.Name] = &snippet{at: metric.SQL.At, facts: &dialect.Facts{Columns: reads}, isWeighted: i > 0}
	}
	d.Dataset = &written
}

// summaryMetrics are those that addSummaryMetrics wrote. The operator's own follow them.
func (d *dataset) summaryMetrics() []config.Metric {
	if d.Summary == nil {
		return nil
	}
	return d.Metrics[:1+len(d.Summary.Means)]
}

// rows is the relation that a role's filter applies to.
func (r *relation) rows() *relation {
	if r.summary != nil {
		return r.summary.source
	}
	return r
}

// resolveSummary is resolve for a summary, whose source has been resolved.
func (b *binding) resolveSummary(ctx context.Context, r *relation) error {
	source := b.relations[r.Summary.Of]
	if r.problems = slices.Clone(source.problems); r.problems == nil {
		b.checkSummaryInputs(r, source)
	}
	if r.problems != nil {
		return nil
	}
	summary := newSummarySQL(b.dialect, r.Dataset, source)
	from := summary.write("")
	columns, reason, err := b.describe(ctx, "SELECT * FROM "+from)
	if reason != "" {
		r.reject(r.Summary.At, "dataset %s: the engine refuses its summary: %s", r.Name, reason)
	}
	if columns == nil {
		return err
	}
	r.summary, r.from, r.tables, r.fields = summary, from, source.tables, map[string]field{}
	for i, column := range columns {
		if i < len(r.Summary.By) {
			raw := source.fields[r.Summary.By[i]]
			column = schema.Column{Name: r.Summary.By[i], Type: raw.Type, Collation: raw.Collation, Deterministic: raw.Deterministic}
		} else if column.Name == config.PooledColumn && column.Type.Kind == schema.Integer {
			column.Type = schema.Type{Name: "boolean", Kind: schema.Bool} // some engines give a comparison as a number
		}
		r.physical = append(r.physical, field{Column: column, sql: b.dialect.Quote(r.Name) + "." + b.dialect.Quote(column.Name)})
	}
	return b.resolveColumns(ctx, r)
}

func (r *relation) summaryInputs() []string {
	names := append(slices.Clone(r.Summary.By), r.Summary.Person)
	for _, mean := range r.Summary.Means {
		names = append(names, mean.Column)
	}
	return names
}

func (b *binding) checkSummaryInputs(r, source *relation) {
	for _, name := range r.summaryInputs() {
		if !source.hasField(name) {
			r.reject(r.Summary.At, "dataset %s: its summary reads %s.%s, which the login may not read; grant that", r.Name, source.Name, name)
		}
	}
	for _, mean := range r.Summary.Means {
		if f, found := source.fields[mean.Column]; found && !f.Type.Kind.IsNumber() && !dialect.TypingOf(b.dialect).Untyped(f.Type) {
			const notANumber = "dataset %s: a mean needs a number, and %s.%s is %s; convert it in a computed column of %[2]s"
			r.reject(mean.At, notANumber, r.Name, source.Name, mean.Column, f.Type.Name)
		}
	}
}

// typeSummaryMetrics learns the types of summaryMetrics. The guard would refuse the names of their weights.
func (b *binding) typeSummaryMetrics(ctx context.Context, r *relation, bound *boundDataset) error {
	var list []string
	for i, metric := range r.summaryMetrics() {
		list = append(list, metric.SQL.Text+" AS "+internalName("metric", i))
	}
	columns, reason, err := b.describe(ctx, selectKeyword+strings.Join(list, ", ")+" FROM "+r.from)
	if reason != "" {
		bound.problems = append(bound.problems, problem(r.Summary.At, "dataset %s: the engine refuses its metrics: %s", r.Name, reason)...)
	}
	for i, column := range columns {
		bound.metricTypes[r.Metrics[i].Name] = column.Type
	}
	return err
}

// summarize completes the view of a summary.
func (v *View) summarize(r *relation) {
	v.summary = r.summary
	for i, mean := range r.Summary.Means {
		name := weightColumn(i)
		v.internal = append(v.internal, output{name: name, alias: name, sql: fixed(r.dialect.Quote(r.Name) + "." + name), standsFor: mean.Column})
	}
	// Groups that moved with the session's zone would be two summaries, which could be subtracted.
	source := r.summary.source
	isZoned := func(f field) bool { return f.Type.Zoned }
	v.needsUTC = !source.isTable && slices.ContainsFunc(source.physical, isZoned) ||
		slices.ContainsFunc(r.summaryInputs(), func(name string) bool { return isZoned(source.fields[name]) })
}
