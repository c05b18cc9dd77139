package oauth

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"warehouse-mcp/pkg/config"
)

func TestAdvertisedScopesAreRequired(t *testing.T) {
	const application = `"tid": "t", "ver": "2.0", "azp": "a"`
	v, server := newVerifier(t)
	for _, c := range []struct{ advertised, payload, missing string }{
		{"read", `{"scope": "openid read"}`, ""},
		{"read", `{"scp": ["read"]}`, ""},
		{"read", `{}`, "read"},
		{"read", `{"scope": "reader READ"}`, "read"},
		{"read write", `{"scope": "read"}`, "write"},
		{"read write", `{"scope": ""}`, "read and write"},
		{"openid profile email offline_access api://id/.default", `{}`, ""},
		{"api://id/Data.Read", `{"scp": "other Data.Read"}`, ""},
		{"api://id/Data.Read", `{"scp": "Read"}`, "api://id/Data.Read"},
		{"api://id/read", `{"scope": "read"}`, "api://id/read"},
		{"api://id/read", `{` + application + `, "roles": ["Reader"]}`, ""},
		{"api://id/read", `{` + application + `}`, "api://id/read"},
		{"api://id/read", `{` + application + `, "roles": ["Reader"], "scp": "other"}`, "api://id/read"},
		{"read", `{"azp": "a", "roles": ["read"]}`, "read"},
	} {
		v.Config.OIDC.Scopes = strings.Fields(c.advertised)
		_, err := v.Authenticate(t.Context(), server.Token(parse(t, c.payload)))
		forbidden, ok := errors.AsType[*ForbiddenError](err)
		lacks := ok && forbidden.MissingScope && strings.Contains(forbidden.Reason, "scope "+c.missing+";")
		if c.missing == "" && err != nil || c.missing != "" && !lacks {
			t.Errorf("%s with %s: got %v", c.advertised, c.payload, err)
		}
	}
}

// wantOutcomes holds each payload to a part of its error, or of its caller's name, audited name and role.
func wantOutcomes(t *testing.T, change func(*config.OIDC), outcomes map[string]string) {
	t.Helper()
	v, server := newVerifier(t)
	change(v.Config.OIDC)
	for payload, want := range outcomes {
		caller, err := v.Authenticate(t.Context(), server.Token(parse(t, payload)))
		got := fmt.Sprint(err)
		if err == nil {
			got = caller.Name + " " + caller.KeyOrSubject() + " " + caller.Role.Name
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", payload, got, want)
		}
	}
}

func TestScopesThatPickARoleAreAlternatives(t *testing.T) {
	wantOutcomes(t, func(o *config.OIDC) { o.RoleClaim, o.Scopes = "scope", []string{"partners", "staff", "read"} }, map[string]string{
		`{"scope": "staff read"}`: "analyst",
		`{"scope": "staff"}`:      "lacks the scope read;",
		`{"scope": "read"}`:       "no role",
	})
}

func TestSubjectClaimNamesThePersonOnly(t *testing.T) {
	wantOutcomes(t, func(o *config.OIDC) { o.SubjectClaim = "user.name" }, map[string]string{
		`{"user": {"name": "Zoë"}}`:  "oidc:ada Zoë analyst",
		`{"user": {"name": 7}}`:      "oidc:ada 7 analyst",
		`{}`:                         "oidc:ada ada analyst",
		`{"user": {"name": "a\nb"}}`: "oidc:ada ada analyst",
		`{"user": {"name": "Zoë"}, "sub": null}`: "its sub",
	})
}

func TestAuditedAttributesAreTakenWhereATokenHasThem(t *testing.T) {
	v, server := newVerifier(t)
	v.Config.OIDC.Roles[1].Audited = []config.ClaimedAttribute{{Name: "team", Claim: "team"}}
	for payload, want := range map[string]string{
		`{"team": "pay"}`: "map[team:{false [pay]}]", `{"team": ["a", 7]}`: "map[team:{true [a 7]}]", `{"team": {}}`: "map[]", `{}`: "map[]",
	} {
		caller, err := v.Authenticate(t.Context(), server.Token(parse(t, payload)))
		if err != nil || fmt.Sprint(caller.Attributes) != want {
			t.Errorf("%s: got %v, %v", payload, caller, err)
		}
	}
}

func entry(role string, values ...string) config.OIDCRole {
	return config.OIDCRole{Values: values, Role: role}
}

func TestAnEntryOfSeveralValuesNeedsThemAll(t *testing.T) {
	roles := []config.OIDCRole{entry("partner", "eu", "sales"), entry("analyst", "sales"), entry("analyst", "/eu"), entry("partner")}
	wantOutcomes(t, func(o *config.OIDC) { o.Roles = roles }, map[string]string{
		`{"groups": ["sales", "other", "eu"]}`:           "partner",
		`{"groups": ["sales"]}`:                          "analyst",
		`{"groups": ["eu", "eu"]}`:                       "no role",
		`{"groups": "eu sales"}`:                         "no role",
		`{"groups": []}`:                                 "no role",
		`{"typ": "Bearer", "groups": ["/eu", "/sales"]}`: "partner",
		`{"groups": ["/eu", "/sales"]}`:                  "analyst",
	})
}

func TestSeveralScopesCanPickARole(t *testing.T) {
	wantOutcomes(t, func(o *config.OIDC) {
		o.RoleClaim, o.Scopes = "scope", []string{"eu", "sales", "staff"}
		o.Roles = []config.OIDCRole{entry("partner", "eu", "sales"), entry("analyst", "staff")}
	}, map[string]string{`{"scope": "sales eu"}`: "partner", `{"scope": "staff"}`: "analyst", `{"scope": "sales"}`: "no role"})
}

func TestKeycloaksGroupPaths(t *testing.T) {
	roles := []config.OIDCRole{entry("analyst", "staff"), entry("analyst", "both"), entry("partner", "/both")}
	wantOutcomes(t, func(o *config.OIDC) { o.Roles = roles }, map[string]string{
		`{"typ": "Bearer", "groups": ["/staff"]}`:         "analyst",
		`{"typ": "Bearer", "groups": ["/both"]}`:          "partner",
		`{"typ": "Bearer", "groups": ["/former/staff"]}`:  "no role",
		`{"typ": "Bearer", "groups": ["/staff/interns"]}`: "no role",
		`{"groups": ["/staff"]}`:                          "no role",
	})
}

func TestGroupsThatTheIssuerWithheld(t *testing.T) {
	wantOutcomes(t, func(*config.OIDC) {}, map[string]string{
		`{"groups": null, "_claim_names": {"groups": "src1"}}`: "more than 200 groups",
		`{"groups": null, "hasgroups": true}`:                  "more than 200 groups",
		`{"groups": null}`:                                     "has no groups claim",
		`{"_claim_names": {"other": "src1"}}`:                  "analyst",
	})
}
