package security

import (
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

func TestATenantCannotTakeAnotherScope(t *testing.T) {
	t.Parallel()
	issuer, g := partnerIssuer(t), fixture.NewTicketsGateway(t)
	byTenant := strings.NewReplacer(`row_filters: {tickets: "tenant = :tenant"}`, `pseudonym_scope: ":tenant"`)
	g.WriteFile(t, "config.yaml", byTenant.Replace(signInConfig(issuer, signInURL)))
	g.Start(t)
	g.Connect(t, issuer.Token(testenv.Claims{"org": "acme"})).
		WantRows(t, "SELECT owner FROM tickets WHERE id = 3", `[["`+harness.Pseudonym("acme", "Bo")+`"]]`)
	g.WantTickets(t, issuer.Token(testenv.Claims{"org": "staff"}), "403 Forbidden", "pseudonyms of other callers")

	g.WriteFile(t, "keys.yaml", fixture.StaffKey+harness.KeyEntry("initech", "partner", "attributes: {tenant: staff}"))
	g.Reload(t, "would share pseudonyms with role")
	g.WantTickets(t, "initech", "401 Unauthorized")
}
