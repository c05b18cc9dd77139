package config

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unique"

	"warehouse-mcp/pkg/internal/yamldoc"
)

// For returns the role in which one of r's datasets is bound: r itself, or one that it includes at any depth.
// The dataset's row filter, columns, masks, clearance and lookups are that role's alone.
func (r *Role) For(dataset string) *Role {
	if origin := r.origins[dataset]; origin != nil {
		return origin
	}
	return r
}

// Filters gives the role's own row filters, and those that come with the datasets that it includes.
func (r *Role) Filters() iter.Seq[Source] {
	return slices.Values(slices.AppendSeq(slices.Clone(r.includedFilters), maps.Values(r.RowFilters)))
}

const startsAfresh = "which then gives it whole but for its own filter, columns and masks"

// includeRoles gives a role the datasets of those that it includes. path holds the roles that wait for this one.
func (l *loader) includeRoles(role *declaredRole, path []string) {
	if role.origins != nil {
		return
	}
	path = append(path, role.Name)
	var included []*declaredRole
	for _, item := range l.Items(role.fields["includes"], "includes") {
		name := l.text(item, "a role's name")
		other, ok := lookup(l, l.roles, item.At, "role", name)
		switch at := slices.Index(path, name); {
		case !ok:
		case at >= 0:
			l.Fail(item.At, "roles include each other: %s -> %s; take one of these includes out", strings.Join(path[at:], " -> "), name)
		case slices.Contains(role.Includes, name):
			l.Fail(item.At, "includes lists %q twice", name)
		default:
			l.includeRoles(other, path)
			role.Includes, included = append(role.Includes, name), append(included, other)
			if !other.RunSQL && role.fields["run_sql"] == nil {
				l.Fail(item.At, "role %q includes %q, which may not run SQL; write run_sql: true or run_sql: false", role.Name, name)
			}
		}
	}
	role.origins, role.rules = map[string]*declaredRole{}, map[string]unique.Handle[string]{}
	if included != nil {
		l.takeDatasets(role, included)
		l.checkOwnRules(role)
	}
}

// origin is Role.For while roles are being read.
func (r *declaredRole) origin(dataset string) *declaredRole {
	if origin := r.origins[dataset]; origin != nil {
		return origin
	}
	return r
}

func (l *loader) takeDatasets(role *declaredRole, included []*declaredRole) {
	own := setOf(role.Datasets)
	overrides := role.fields["datasets"].Is(yamldoc.List)
	for _, other := range included {
		for _, name := range other.Datasets {
			first, origin := role.origins[name], other.origin(name)
			switch {
			case overrides && own[name] || first == origin:
			case first == nil:
				role.origins[name] = origin
				if !own[name] {
					role.Datasets = append(role.Datasets, name)
				}
			case l.rulesOf(first, name) != l.rulesOf(origin, name):
				l.Fail(role.fields["includes"].At, "role %q gets the dataset %q from %q and from %q, which give it differently; "+
					"list it by name in the datasets of %[1]q, "+startsAfresh, role.Name, name, first.Name, origin.Name)
			case first.PIIClearance:
				// Clearance also lifts the redaction of results, so the role without it is the narrower.
				role.origins[name] = origin
			}
		}
	}
	for _, name := range role.Datasets {
		if origin := role.origins[name]; origin != nil {
			for _, read := range l.datasetsRead(origin, name) {
				if origin.filtersRowsOf(read) {
					role.includedFilters = append(role.includedFilters, origin.RowFilters[read])
					l.requireAttributes(role, origin.filters[read])
				}
			}
		}
	}
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// datasetsRead lists the datasets whose row filters bear on what a role sees of one: those
// that hold its rows, and those that its conditions read, at any depth.
func (l *loader) datasetsRead(role *declaredRole, dataset string) []string {
	d := l.datasets[dataset]
	read := []string{d.RowsOf()}
	add := func(needs dependencies) {
		for _, name := range needs.datasets {
			if !slices.Contains(read, name) {
				read = append(read, name)
			}
		}
	}
	for _, needs := range d.piiWhen {
		add(needs)
	}
	for i := 0; i < len(read); i++ {
		add(role.filters[read[i]])
	}
	return read
}

// rulesOf spells out what a role sees of a dataset, so that two roles that see the same have the same text.
func (l *loader) rulesOf(role *declaredRole, dataset string) unique.Handle[string] {
	if known, found := role.rules[dataset]; found {
		return known
	}
	var rules strings.Builder
	for _, name := range l.datasetsRead(role, dataset) {
		if role.filtersRowsOf(name) {
			fmt.Fprintf(&rules, "%s %q\n", name, role.RowFilters[name].Text)
		}
	}
	for _, column := range l.datasets[dataset].Columns {
		if role.Hides(dataset, &column) {
			continue
		}
		mask, masked := role.Masks[dataset][column.Name]
		// A mask differs from a default that looks alike, in the computed columns that it takes and the addresses that it keeps.
		if !masked && role.PIIClearance && column.isProtected() {
			mask.Kind = "cleared"
		}
		lookup := slices.Contains(role.Lookups[dataset], column.Name)
		fmt.Fprintf(&rules, "%q %s %d %s %t\n", column.Name, mask.Kind, mask.Length, mask.Size, lookup)
	}
	role.rules[dataset] = unique.Make(rules.String())
	return role.rules[dataset]
}

// checkOwnRules refuses what would seem to narrow an included dataset, or to be narrowed by one, and would not be.
func (l *loader) checkOwnRules(role *declaredRole) {
	const unused = "%s: role %q gets the dataset %q from %q, so this would do nothing; list it by name in the datasets of %[2]q, " +
		startsAfresh
	for _, key := range columnRuleKeys {
		for _, pair := range pairsOf(role.fields[key]) {
			if origin := role.origins[pair.Key]; origin != nil {
				l.Fail(pair.At, unused, key, role.Name, pair.Key, origin.Name)
			}
		}
	}
	// readBy gives, for each dataset whose filter bears on an included one, that included one.
	readForOwn, readBy := map[string]bool{}, map[string]string{}
	for _, dataset := range role.Datasets {
		for _, name := range l.datasetsRead(role.origin(dataset), dataset) {
			if role.origins[dataset] == nil {
				readForOwn[name] = true
			} else if name == dataset || readBy[name] == "" {
				readBy[name] = dataset
			}
		}
	}
	for _, pair := range pairsOf(role.fields["row_filters"]) {
		if included := readBy[pair.Key]; included != "" && !readForOwn[pair.Key] && role.filtersRowsOf(pair.Key) {
			l.Fail(pair.At, unused, "row_filters", role.Name, included, role.origins[included].Name)
		}
		for _, name := range role.filters[pair.Key].datasets {
			origin := role.origins[name]
			if _, stated := role.RowFilters[name]; !stated && origin != nil && origin.filtersRowsOf(name) {
				l.Fail(pair.Value.At, "this subquery would read all rows of %q, since the filter of the included role %q does not apply here; "+
					"give role %q a row filter for %[1]q, or `%[1]s: true`", name, origin.Name, role.Name)
			}
		}
	}
}

func (r *declaredRole) filtersRowsOf(dataset string) bool {
	filter, stated := r.RowFilters[dataset]
	return stated && filter.Text != "true"
}

func pairsOf(n *yamldoc.Node) []yamldoc.Pair {
	if n == nil {
		return nil
	}
	return n.Pairs
}

// linkOrigins points each role of the configuration at those that it includes, so that nothing of the loader is kept.
func (l *loader) linkOrigins() {
	roles := l.config.Roles
	index := make(map[string]*Role, len(roles))
	for i := range roles {
		index[roles[i].Name] = &roles[i]
	}
	for i := range roles {
		for dataset, origin := range l.roles[roles[i].Name].origins {
			if roles[i].origins == nil {
				roles[i].origins = map[string]*Role{}
			}
			roles[i].origins[dataset] = index[origin.Name]
		}
	}
}
