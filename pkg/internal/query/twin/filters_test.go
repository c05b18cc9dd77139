package twin

import (
	"fmt"
	"slices"
	"strings"
)

// tenant is what a key's attributes amount to.
type tenant int

// tenantOrgs holds the orgs in a tenant's lists. The first is its attribute tenant.
var tenantOrgs = [...][]string{{"a", "c"}, {"b"}}

// apiKey is a key of the role. Its lists are padded with values that no row has, up to the given lengths.
type apiKey struct {
	tenant     tenant
	orgs, many int
}

// apiKeys differ in their lengths, and the last two only in their values. A long list is bound as one value.
var apiKeys = []apiKey{{0, 2, 102}, {1, 1, 18}, {0, 3, 2}, {1, 3, 2}}

func keyName(key int) string { return fmt.Sprint("k", key) }

func keysConfig() string {
	config := "keys:\n"
	for i, key := range apiKeys {
		orgs := tenantOrgs[key.tenant]
		list := func(length int) string { return strings.Repeat("none, ", length-len(orgs)) + strings.Join(orgs, ", ") }
		config += fmt.Sprintf("  - {name: %s, role: partner, sha256: '%064d', attributes: {tenant: %s, orgs: [%s], many: [%s]}}\n",
			keyName(i), i+1, orgs[0], list(key.orgs), list(key.many))
	}
	return config
}

// rowFilter is one condition, written in the condition language and in Go.
type rowFilter struct {
	condition string
	admits    func(tenant, row) bool
}

func (f rowFilter) hasSubquery() bool { return strings.Contains(f.condition, "SELECT") }

func forAnyTenant(condition string, admits func(row) bool) rowFilter {
	return rowFilter{condition, func(_ tenant, r row) bool { return admits(r) }}
}

func orgIn(orgs ...string) func(row) bool {
	return func(r row) bool { return slices.Contains(orgs, r["org"]) }
}

func orgInList(t tenant, r row) bool { return slices.Contains(tenantOrgs[t], r["org"]) }

var unfiltered = forAnyTenant("true", func(row) bool { return true })

var plainFilters = []rowFilter{
	unfiltered,
	{"org = :tenant", func(t tenant, r row) bool { return r["org"] == tenantOrgs[t][0] }},
	{"org IN ::orgs", orgInList},
	{"org IN ::many", orgInList},
	forAnyTenant("org IN ('a', 'b', 'd', 'e', 'f', 'g', 'h', 'i')", orgIn("a", "b")),
	forAnyTenant("NOT (org LIKE 'z%')", func(r row) bool { return !orgIn("z", null)(r) }),
	forAnyTenant("secret LIKE 'ok%'", func(r row) bool { return strings.HasPrefix(r["secret"], "ok") }),
	forAnyTenant("org = 'b' OR n BETWEEN 3 AND 7", func(r row) bool { return r["org"] == "b" || r.number("n") >= 3 && r.number("n") <= 7 }),
	forAnyTenant("org IN (SELECT org FROM orgs WHERE state = 'open')", orgIn("a", "b")),
	// These read columns that are masked more often than not.
	forAnyTenant("pay IS NULL OR pay > 4", func(r row) bool { return r["pay"] == null || r.number("pay") > 4 }),
	forAnyTenant("mail LIKE 'ann%'", func(r row) bool { return strings.HasPrefix(r["mail"], "ann") }),
}

// rowFilter draws a filter, which may be chained to that of one of the role's earlier grants.
func (d generator) rowFilter(earlier []*grant) rowFilter {
	chainedInFour := 1
	if d.dwellsOnChains {
		chainedInFour = 4
	} else if d.dwellsOnRows {
		chainedInFour = 2
	}
	if len(earlier) == 0 || d.upTo(4) >= chainedInFour {
		return pick(d, plainFilters...)
	}
	return d.chainedFilter(pick(d, earlier[len(earlier)-1], pick(d, earlier...)))
}

// truth is SQL's, in the order in which AND takes the least and OR the greatest.
type truth int

const (
	isFalse truth = iota
	isUnknown
	isTrue
)

// chainedFilter draws a filter with a subquery. Unlike id, ref repeats, may be NULL and seldom has an index.
func (d generator) chainedFilter(parent *grant) rowFilter {
	own, key, where, least := "ref", "id", "", 0.0
	switch d.upTo(6) {
	case 0:
		own, key = pick(d, "ref", "id"), "ref"
	case 1:
		where, least = " WHERE n > 2", 3
		parent.readByFilters = append(parent.readByFilters, "n")
	}
	parent.readByFilters = append(parent.readByFilters, key)
	in := func(t tenant, r row) truth {
		result := isFalse
		for _, p := range parent.shownRows(t) {
			switch {
			case where != "" && p.number("n") < least:
			case r[own] == null || p[key] == null:
				result = isUnknown
			case r[own] == p[key]:
				return isTrue
			}
		}
		return result
	}
	subquery := " IN (SELECT " + key + " FROM " + parent.dataset.name + where + ")"
	member, nonMember := own+subquery, own+" NOT"+subquery
	plain := rowFilter{member, func(t tenant, r row) bool { return in(t, r) == isTrue }}
	return pick(d, plain, plain, plain, plain,
		rowFilter{pick(d, nonMember, "NOT ("+member+")"), func(t tenant, r row) bool { return in(t, r) == isFalse }},
		rowFilter{member + " OR org = 'b'", func(t tenant, r row) bool { return in(t, r) == isTrue || r["org"] == "b" }},
		rowFilter{"secret <> 'no' AND " + member, func(t tenant, r row) bool { return in(t, r) == isTrue && r["secret"] != "no" }},
		rowFilter{"NOT (" + nonMember + " OR secret = 'no')", func(t tenant, r row) bool { return in(t, r) == isTrue && r["secret"] != "no" }},
		rowFilter{"NOT (" + member + " AND secret <> 'ok')", func(t tenant, r row) bool { return in(t, r) == isFalse || r["secret"] == "ok" }},
	)
}
