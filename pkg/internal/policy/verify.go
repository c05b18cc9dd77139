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

// verify has the engine check a dataset's conditions and metrics, so that a mistake
// is found now and not by a caller's query. It fails only if the engine does not answer.
func (b *binding) verify(ctx context.Context, r *relation, bound *boundDataset, rawViews map[string]*View) error {
	bound.problems = append(bound.problems, b.verifyPseudonymConditions(r)...)
	if len(r.fields) < len(r.Columns) {
		return nil // a missing column would fail every check again
	}
	bound.problems = slices.Concat(bound.problems, b.verifyTimeColumn(r), b.verifyReferences(r))
	if err := b.verifyViews(ctx, r, bound); err != nil {
		return err
	}
	return b.verifyMetrics(ctx, r, r.Metrics, bound, rawViews)
}

// verifyPseudonymConditions compiles each pii_when, even if no role has its column.
func (b *binding) verifyPseudonymConditions(r *relation) (problems config.Problems) {
	for _, column := range r.Columns {
		if p := DefaultProtection(&column); p.IsConditional() && r.hasField(column.Name) {
			_, mistakes := b.compile(r, &config.Role{}, p.PseudonymWhen, whereFalse)
			problems = append(problems, mistakes...)
		}
	}
	return problems
}

func (b *binding) verifyViews(ctx context.Context, r *relation, bound *boundDataset) error {
	checked := map[string]bool{}
	for _, view := range bound.views {
		if len(view.conditions) == 0 {
			continue
		}
		sql := b.toDescribe(view).SQL
		if checked[sql] {
			continue
		}
		checked[sql] = true
		_, reason, err := b.describe(ctx, sql)
		if err != nil {
			return err
		}
		if reason != "" {
			const refused = "the engine refuses a condition on dataset %s: %s"
			bound.problems = append(bound.problems, problem(view.conditions[0], refused, r.Name, reason)...)
		}
	}
	return nil
}

// toDescribe writes a view for the engine to check, with no placeholders.
func (b *binding) toDescribe(view *View) dialect.View {
	return view.CTE(&Parameters{dialect: b.dialect, describeOnly: true}, barrier.Decision{})
}

// rawViews show each dataset with no filter or mask. Metrics are checked on them. They are never served.
func (b *binding) rawViews() map[string]*View {
	views := map[string]*View{}
	for name, r := range b.relations {
		if !r.hasSource() {
			continue
		}
		views[name] = &View{from: r.from}
		for _, column := range r.Columns {
			if raw, found := r.fields[column.Name]; found && !column.ConditionsOnly {
				b.addOutput(views[name], column.Name, raw, b.clear(Protection{}, raw))
			}
		}
	}
	return views
}

func (b *binding) verifyTimeColumn(r *relation) config.Problems {
	end, path := r, r.TimeColumn
	for !end.declares(path) {
		head, rest, _ := strings.Cut(path, ".")
		at := slices.IndexFunc(end.References, func(reference config.Reference) bool { return reference.Name == head })
		if at < 0 {
			return nil
		}
		end, path = b.relations[end.References[at].Dataset], rest
	}
	if f, found := end.fields[path]; found && !f.Type.Kind.IsCalendar() {
		const notATime = "dataset %s: time_column %s is %s, not a date or timestamp; convert it in a computed column"
		return problem(r.At, notATime, r.Name, r.TimeColumn, f.Type.Name)
	}
	return nil
}

func (b *binding) verifyReferences(r *relation) (problems config.Problems) {
	for _, reference := range r.References {
		for from, to := range reference.Columns {
			left := r.fields[from]
			if right, found := b.relations[reference.Dataset].fields[to]; found && !comparableKinds(left.Type.Kind, right.Type.Kind) {
				problems = append(problems, problem(reference.At, "dataset %s: reference %s joins %s (%s) to %s (%s), which cannot be compared",
					r.Name, reference.Name, from, left.Type.Name, to, right.Type.Name)...)
			}
		}
	}
	return problems
}

// verifyMetrics asks about all the metrics at once, and singly only to tell
// which one is wrong.
func (b *binding) verifyMetrics(
	ctx context.Context, r *relation, metrics []config.Metric, bound *boundDataset, rawViews map[string]*View,
) error {
	if len(metrics) == 0 {
		return nil
	}
	// The count beside them makes the engine refuse one that is no aggregate.
	sql := "SELECT count(*) AS n"
	for i, metric := range metrics {
		sql += ", " + Enclose(metric.SQL.Text) + " AS m" + strconv.Itoa(i)
	}
	columns, reason, err := b.describeOverViews(ctx, sql+" FROM "+b.dialect.Quote(r.Name), rawViews)
	switch {
	case err != nil:
		return err
	case reason == "":
		for i, metric := range metrics {
			bound.metricTypes[metric.Name] = columns[i+1].Type
		}
	case len(metrics) == 1:
		const notAnAggregate = "dataset %s: metric %s must be an aggregate of declared columns: %s"
		bound.problems = append(bound.problems, problem(metrics[0].SQL.At, notAnAggregate, r.Name, metrics[0].Name, reason)...)
	default:
		for single := range slices.Chunk(metrics, 1) {
			if err := b.verifyMetrics(ctx, r, single, bound, rawViews); err != nil {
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
	viewOf := func(table dialect.TableRef) dialect.View {
		return b.toDescribe(views[table.Path[0]])
	}
	return b.describe(ctx, rewrite.Query(sql, statement, viewOf, 1).SQL)
}
