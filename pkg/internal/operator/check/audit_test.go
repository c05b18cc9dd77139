package check

import (
	"slices"
	"testing"

	"warehouse-mcp/pkg/config"
)

func TestAnAuditedAttributeThatNobodyHasGetsAWarning(t *testing.T) {
	got := auditWarnings(&config.Config{
		AuditAttributes: []string{"tenant", "Tenant", "team"},
		Keys:            []config.Key{{Attributes: map[string]config.Attribute{"tenant": {}}}},
		OIDC:            &config.OIDC{Roles: []config.OIDCRole{{Audited: []config.ClaimedAttribute{{Name: "team"}}}}},
	})
	if !slices.Equal(got, []string{`audit_attributes names "Tenant", which no key or token has; did you mean "tenant"?`}) {
		t.Errorf("got %q", got)
	}
}
