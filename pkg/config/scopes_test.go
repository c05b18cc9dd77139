package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnAttributeMayNotSpellAnotherScope(t *testing.T) {
	key := func(name, role, attributes string) string {
		return fmt.Sprintf("- {name: %s, sha256: '%s', role: %s, attributes: {%s}}\n", name, digestOf(name), role, attributes)
	}
	base := `connection: {kind: duckdb, path: data.duckdb}
datasets: [{name: orders, table: orders, columns: [id]}]
roles:
- {name: analyst, datasets: "*"}
- {name: finance, datasets: "*", pseudonym_scope: staff}
- {name: agent, datasets: "*", row_filters: {orders: "id = :id"}}
- {name: partner, datasets: "*", pseudonym_scope: ":tenant"}
- {name: reseller, datasets: "*", pseudonym_scope: ":tenant"}
- {name: regional, datasets: "*", pseudonym_scope: ":region"}
server: {public_url: "https://gateway.example"}
oidc: {issuer: "https://issuer.example", audience: a, roles: [{value: v, role: agent}], attributes: {id: id}}
keys:
` + key("bot", "agent", "id: 1") + key("shop", "reseller", "tenant: acme") + key("north", "regional", "region: 7")
	served, err := loadText(t, base)
	if err != nil {
		t.Fatal(err)
	}
	for tenant, sharesWith := range map[string]string{
		"analyst": `role "analyst"`, "staff": `role "finance"`, "agent/bot": `the key "bot"`,
		"agent/oidc:ana": `a token of role "agent"`, "7": `the key "north"`, ":audit": "the audit log",
		"acme": "", "Analyst": "", "finance": "", "agent": "", "partner": "", "agent/nobody": "", "analyst/oidc:ana": "",
	} {
		_, err := loadText(t, base+key("new", "partner", "tenant: '"+tenant+"'"))
		want := `:16:3: the key "new" would share pseudonyms with ` + sharesWith
		if (err == nil) != (sharesWith == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("a key of tenant %s: got %v", tenant, err)
		}
		claimed := map[string]Attribute{"tenant": {Values: []string{tenant}}}
		if got := served.SharesPseudonyms(served.Role("partner"), claimed); got != (sharesWith != "") {
			t.Errorf("a token of tenant %s: got %v", tenant, got)
		}
	}
}
