package policy

import (
	"context"
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// viewBuilder makes every role's view of one dataset. Roles that see the same columns share those,
// and roles whose filter is the same too share the whole view. The engine is asked once about each shape.
type viewBuilder struct {
	binding  *binding
	relation *relation
	bound    *boundDataset

	unfiltered map[columnsKey]*draftView
	filtered   map[filterKey]*draftView
	// firstOfShape holds the first view of each shape of filter.
	firstOfShape map[filterKey]*draftView
	// refusals holds the engine's verdict on each view that it was asked about, which is empty if it took it.
	refusals map[filterKey]string

	maskVerdicts map[string]maskVerdict
	withheld     map[string]*withheldMetric
	offered      map[string]bool
}

// columnsKey is all that decides a view's columns and metrics.
type columnsKey struct {
	grant                   *Grant
	pseudonymWhen, withheld string
}

type filterKey struct {
	unfiltered *draftView
	filter     string
}

// draftView has either a view or problems. It has its attributes in both cases, to check the keys against.
type draftView struct {
	*View
	served *roleView
	// forShape, if set, serves every role whose filter differs from this one's only in its literals.
	forShape   *roleView
	problems   config.Problems
	attributes []attributeUse
}

// bindRoles gives each of the dataset's roles a view, or a problem. It fails only if the engine does not answer.
func (b *binding) bindRoles(ctx context.Context, r *relation, bound *boundDataset) error {
	v := &viewBuilder{
		binding: b, relation: r, bound: bound,
		unfiltered: map[columnsKey]*draftView{}, filtered: map[filterKey]*draftView{}, refusals: map[filterKey]string{},
		firstOfShape: map[filterKey]*draftView{},
		maskVerdicts: map[string]maskVerdict{}, withheld: map[string]*withheldMetric{}, offered: map[string]bool{},
	}
	for _, role := range b.policy.config.Roles {
		if access := b.policy.access[role.Name]; access.Dataset(r.Name) != nil {
			if err := v.bindRole(ctx, access); err != nil {
				return err
			}
		}
	}
	for name, w := range v.withheld {
		w.isOffered = v.offered[name]
	}
	bound.withheld, bound.roleProblems = v.withheld, sorted(bound.roleProblems)
	return nil
}

func (v *viewBuilder) bindRole(ctx context.Context, access *Access) error {
	withheld, err := v.metricsToWithhold(ctx, access)
	if err != nil {
		return err
	}
	role := access.role.For(v.relation.Name)
	draft := v.unfilteredView(access.Dataset(v.relation.Name), role, withheld)
	problems, err := v.verify(ctx, draft, filterKey{unfiltered: draft}, v.relation.At)
	if err != nil {
		return err
	}
	if source, filtered := access.RowFilter(v.relation.Name); filtered {
		var shape filterKey
		if draft, shape = v.filteredView(draft, role, source); problems != nil {
			problems = slices.Concat(problems, draft.problems)
		} else if problems, err = v.verify(ctx, draft, shape, source.At); err != nil {
			return err
		}
	}
	v.bound.noteAttributes(access.role.Name, draft.attributes)
	if problems != nil {
		v.bound.roleProblems = append(v.bound.roleProblems, problems...)
	} else {
		v.bound.views[access.role.Name] = draft.served
	}
	return nil
}

// unfilteredView and filteredView take the role that gives the dataset.
func (v *viewBuilder) unfilteredView(grant *Grant, role *config.Role, withheld []string) *draftView {
	b, r := v.binding, v.relation
	var conditions conditionSet
	for _, column := range grant.Columns {
		if p := grant.Protection(column.Name); p.IsConditional() {
			b.conditions.add(&conditions, role, p.PseudonymWhen.Text)
		}
	}
	v.readAll(conditions.needs)
	key := columnsKey{grant, conditions.text, strings.Join(withheld, "\x00")}
	if draft := v.unfiltered[key]; draft != nil {
		return draft
	}
	grant = v.breakUnreadableParts(grant)
	draft := &draftView{problems: slices.Concat(r.problems, b.checkGrant(r, grant, role))}
	pseudonymWhen := map[string]*predicate{}
	for _, column := range grant.Columns {
		if p := grant.Protection(column.Name); p.IsConditional() && r.hasField(column.Name) {
			pseudonymWhen[column.Name] = draft.compile(b, r, role, p.PseudonymWhen, whereFalse)
		}
	}
	// A problem may name the role's own lines, so only a whole view is shared.
	if draft.problems == nil {
		draft.View, v.unfiltered[key] = b.newView(r, grant.without(withheld), pseudonymWhen), draft
		if r.summary != nil {
			conditions.needs = append(conditions.needs, r.Summary.Of)
		}
		draft.served = fixedView(draft.View, conditions.needs)
	}
	return draft
}

// filteredView also returns the key under which the engine's verdict on the view is kept.
func (v *viewBuilder) filteredView(unfiltered *draftView, role *config.Role, source config.Source) (_ *draftView, shape filterKey) {
	var conditions conditionSet
	v.binding.conditions.add(&conditions, role, source.Text)
	v.readAll(conditions.needs)
	key, shape := filterKey{unfiltered, conditions.text}, filterKey{unfiltered, conditions.shape}
	if v.engineJudgesLiterals(conditions) {
		shape = key
	}
	if draft := v.filtered[key]; draft != nil {
		return draft, shape
	}
	draft := &draftView{problems: slices.Clip(unfiltered.problems), attributes: slices.Clip(unfiltered.attributes)}
	if filter := draft.compile(v.binding, v.relation.rows(), role, source, whereTrue); draft.problems == nil {
		draft.View, v.filtered[key] = v.binding.withFilter(unfiltered.View, v.relation, filter), draft
		draft.served = fixedView(draft.View, slices.Concat(unfiltered.served.needs, conditions.needs))
		v.shareShape(draft, filterKey{unfiltered, conditions.shape})
	}
	return draft, shape
}

func fixedView(view *View, needs []string) *roleView {
	return &roleView{of: func(*config.Role) *View { return view }, needs: needs}
}

func (v *viewBuilder) readAll(datasets []string) {
	for _, name := range datasets {
		v.binding.read(v.bound, name)
	}
}

// engineJudgesLiterals reports whether conditions may name a column, such as an enum, whose values only the engine knows.
func (v *viewBuilder) engineJudgesLiterals(conditions conditionSet) bool {
	text := strings.ToLower(conditions.text)
	isNamed := func(f field) bool {
		return f.Type.Kind == schema.Other && strings.Contains(text, strings.ToLower(f.Name))
	}
	hasOne := func(name string) bool {
		r := v.binding.relations[name]
		for computed := range r.computed {
			if isNamed(r.fields[computed]) {
				return true
			}
		}
		return slices.ContainsFunc(r.physical, isNamed)
	}
	return hasOne(v.relation.RowsOf()) || slices.ContainsFunc(conditions.needs, hasOne)
}

func (d *draftView) compile(b *binding, r *relation, role *config.Role, source config.Source, grants grantsAccess) *predicate {
	p, problems := b.compile(r, role, source, grants)
	d.problems = append(d.problems, problems...)
	if p != nil {
		d.attributes = append(d.attributes, p.attributes...)
	}
	return p
}

// verify has the engine check a view, so that a mistake is found now and not by a caller's query.
func (v *viewBuilder) verify(ctx context.Context, draft *draftView, shape filterKey, at config.Position) (config.Problems, error) {
	if draft.View == nil {
		return draft.problems, nil
	}
	reason, asked := v.refusals[shape]
	if !asked {
		var err error
		if reason, err = v.refusalOfView(ctx, draft.View); err != nil {
			return nil, err
		}
		v.refusals[shape] = reason
	}
	switch {
	case reason == "":
		return nil, nil
	case draft.filter != nil:
		return problem(at, "the engine refuses a condition on dataset %s: %s", v.relation.Name, reason), nil
	case len(draft.conditions) > 0:
		at = draft.conditions[0]
	}
	return problem(at, "dataset %s: the engine refuses to read it: %s", v.relation.Name, reason), nil
}

func (v *viewBuilder) refusalOfView(ctx context.Context, view *View) (reason string, err error) {
	b := v.binding
	if view.filter != nil || len(view.conditions) > 0 || view.hasRoleMasks() {
		if _, reason, err = b.describe(ctx, b.toDescribe(view).SQL); reason != "" || err != nil {
			return reason, err
		}
	}
	if b.recheck.Try == nil || !b.isSuspect(v.relation.Name) {
		return "", nil
	}
	err = b.recheck.Try(ctx, "SELECT * FROM "+Enclose(b.toDescribe(view).SQL)+" AS trial LIMIT 0")
	if reason = refusalOf(err); reason != "" {
		return reason, nil
	}
	return "", err
}

func (g *Grant) hasRoleMasks() bool {
	return slices.ContainsFunc(g.Columns, func(c *config.Column) bool { return g.Protection(c.Name).mergesValues() })
}
