package policy

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/guard"
	"warehouse-mcp/pkg/internal/sql/rewrite"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// verify has the engine check a dataset's conditions and metrics, so that a
// mistake stops the start and not a caller's query.
func (b *binding) verify(ctx context.Context, r *relation, catalog *Catalog, open map[string]*View) error {
	if len(r.fields) < len(r.Columns) {
		return nil // a missing column would fail every check again
	}
	b.verifyTimeColumn(r)
	b.verifyReferences(r)
	checked := map[string]bool{}
	for _, views := range catalog.views {
		view := views[r.Name]
		if view == nil || len(view.conditions) == 0 {
			continue
		}
		sql := view.SQL(b.probe(), barrier.Decision{})
		if checked[sql] {
			continue
		}
		checked[sql] = true
		_, reason, err := b.describe(ctx, sql)
		if err != nil {
			return err
		}
		if reason != "" {
			b.found.add(view.conditions[0], "the engine refuses a condition on dataset %s: %s", r.Name, reason)
		}
	}
	return b.verifyMetrics(ctx, r, r.Metrics, open, catalog.metricTypes[r.Name])
}

func (b *binding) probe() *Binder { return &Binder{policy: b.Policy, dialect: b.dialect} }

func (b *binding) verifyTimeColumn(r *relation) {
	end, path := r, r.TimeColumn
	for !end.declares(path) {
		head, rest, _ := strings.Cut(path, ".")
		at := slices.IndexFunc(end.References, func(reference config.Reference) bool { return reference.Name == head })
		if at < 0 {
			return
		}
		end, path = b.relations[end.References[at].Dataset], rest
	}
	if f, found := end.fields[path]; found && !f.Type.Kind.IsCalendar() {
		b.found.add(r.At, "dataset %s: time_column %s is %s, not a date or timestamp; convert it in a computed column", r.Name, r.TimeColumn, f.Type.Name)
	}
}

func (b *binding) verifyReferences(r *relation) {
	for _, reference := range r.References {
		for from, to := range reference.Columns {
			left := r.fields[from]
			if right, found := b.relations[reference.Dataset].fields[to]; found && !comparableKinds(left.Type.Kind, right.Type.Kind) {
				b.found.add(reference.At, "dataset %s: reference %s joins %s (%s) to %s (%s), which cannot be compared",
					r.Name, reference.Name, from, left.Type.Name, to, right.Type.Name)
			}
		}
	}
}

// verifyMetrics asks about all the metrics at once, and singly only to tell
// which one is wrong.
func (b *binding) verifyMetrics(ctx context.Context, r *relation, metrics []config.Metric, open map[string]*View, types map[string]schema.Type) error {
	if len(metrics) == 0 {
		return nil
	}
	// The count beside them makes the engine refuse one that is no aggregate.
	sql := "SELECT count(*) AS n"
	for i, metric := range metrics {
		sql += ", " + Enclose(metric.SQL.Text) + " AS m" + strconv.Itoa(i)
	}
	columns, reason, err := b.describeOverViews(ctx, sql+" FROM "+b.dialect.Quote(r.Name), open)
	switch {
	case err != nil:
		return err
	case reason == "":
		for i, metric := range metrics {
			types[metric.Name] = columns[i+1].Type
		}
	case len(metrics) == 1:
		b.found.add(metrics[0].SQL.At, "dataset %s: metric %s must be an aggregate of declared columns: %s", r.Name, metrics[0].Name, reason)
	default:
		for single := range slices.Chunk(metrics, 1) {
			if err := b.verifyMetrics(ctx, r, single, open, types); err != nil {
				return err
			}
		}
	}
	return nil
}

// describeOverViews treats sql as a caller's query.
func (b *binding) describeOverViews(ctx context.Context, sql string, views map[string]*View) ([]schema.Column, string, error) {
	statement, err := b.guard.Parse(sql, Datasets(views))
	if err == nil {
		err = b.guard.Check(statement.Facts())
	}
	if err != nil {
		return nil, fault.From(err).Message, nil
	}
	for _, table := range statement.Facts().Tables {
		if name := strings.Join(table.Path, "."); !table.CTE && views[name] == nil {
			return nil, guard.UnknownDataset(name, slices.Sorted(maps.Keys(views))).Message, nil
		}
	}
	viewSQL := func(table dialect.TableRef) dialect.View {
		return views[table.Path[0]].CTE(b.probe(), barrier.Decision{})
	}
	return b.describe(ctx, rewrite.Query(sql, statement, viewSQL, 1).SQL)
}
