package policy

import (
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/barrier"
)

const partners = `
datasets:
  - {name: customers, table: customers, columns: [id, {name: email, pii_when: "region IN ::secret"}]}
roles:
  - {name: r, datasets: "*", row_filters: {customers: "region NOT IN ::regions AND note = :tier"}}`

type attributes = map[string]config.Attribute

func list(values ...string) config.Attribute { return config.Attribute{List: true, Values: values} }
func scalar(value string) config.Attribute   { return config.Attribute{Values: []string{value}} }

func compileFor(p *Policy, catalog *Catalog, caller *auth.Caller) (string, *Parameters) {
	params := NewParameters(p.Guard("default").Dialect, ListLengthsOf(caller), 0)
	return catalog.Views(caller.Role)["customers"].CTE(params, barrier.Decision{}).SQL, params
}

func TestAViewsSQLShowsOnlyTheLengthsOfAKeysLists(t *testing.T) {
	p, catalog := bind(t, newWarehouse(t), partners)
	key := func(name string, regions ...string) *auth.Caller {
		return &auth.Caller{Name: name, Role: p.config.Role("r"), Attributes: attributes{
			"secret": list(name + "-secret"), "regions": list(regions...), "tier": scalar(name + "-tier"),
		}}
	}
	ana, bo, longer := key("ana", "north", "south"), key("bo", "east", "west"), key("cy", "north", "south", "east")
	sql, params := compileFor(p, catalog, ana)
	if other, _ := compileFor(p, catalog, bo); other != sql || strings.Contains(sql, "ana") || strings.Contains(sql, "north") {
		t.Errorf("the SQL holds a key's value:\n%s\n%s", sql, other)
	}
	var got []string
	for _, value := range must(p.Values(params, bo)) {
		got = append(got, value.Text)
	}
	if want := []string{"bo-secret", must(p.pseudonymKey(bo)).Text, "east", "west", "bo-tier"}; !slices.Equal(got, want) {
		t.Errorf("another key's values are %q, want %q", got, want)
	}
	if _, err := p.Values(params, longer); err == nil {
		t.Error("a list of another length was bound")
	}
}

func TestAMissingAttributeIsRefusedAndAnEmptyListGrantsNothing(t *testing.T) {
	p, catalog := bind(t, newWarehouse(t), partners)
	for name, c := range map[string]struct {
		attributes attributes
		// sql is a part of the view. It is empty for a refusal.
		sql string
	}{
		"an empty list in a filter": {attributes{"secret": list("a"), "regions": list(), "tier": scalar("b")}, "WHERE 1 = 0"},
		"an empty list in pii_when": {attributes{"secret": list(), "regions": list("a"), "tier": scalar("b")}, "WHEN NOT (1 = 1)"},
		"no list":                   {attributes{"secret": list("a"), "tier": scalar("b")}, ""},
		"no scalar":                 {attributes{"secret": list("a"), "regions": list("a")}, ""},
		"a scalar for a list":       {attributes{"secret": list("a"), "regions": scalar("a"), "tier": scalar("b")}, ""},
		"a list for a scalar":       {attributes{"secret": list("a"), "regions": list("a"), "tier": list("b")}, ""},
	} {
		caller := &auth.Caller{Name: "k", Role: p.config.Role("r"), Attributes: c.attributes}
		sql, params := compileFor(p, catalog, caller)
		_, err := p.Values(params, caller)
		if refused := err != nil && fault.From(err).Code == fault.NotAllowed; refused != (c.sql == "") || !strings.Contains(sql, c.sql) {
			t.Errorf("%s: %v, %s", name, err, sql)
		}
	}
}

func TestPseudonymScopes(t *testing.T) {
	p := must(newPolicy(t, `
datasets: [{name: d, table: d, columns: [id]}]
roles:
  - {name: staff, datasets: "*"}
  - {name: partner, datasets: "*", row_filters: {d: "id = :tenant"}}
  - {name: tenant, datasets: "*", row_filters: {d: "id = :tenant"}, pseudonym_scope: ":tenant"}
  - {name: named, datasets: "*", pseudonym_scope: company}`))
	for role, want := range map[string]string{"staff": "staff", "partner": "partner/k", "tenant": "42", "named": "company"} {
		caller := &auth.Caller{Name: "k", Role: p.config.Role(role), Attributes: attributes{"tenant": scalar("42")}}
		if got, err := p.pseudonymScope(caller); got != want || err != nil {
			t.Errorf("%s has the scope %q, %v; want %q", role, got, err, want)
		}
	}
	if _, err := p.pseudonymKey(&auth.Caller{Name: "k", Role: p.config.Role("tenant")}); err == nil {
		t.Error("a key without the scope's attribute got pseudonyms")
	}
}
