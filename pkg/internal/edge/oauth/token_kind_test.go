package oauth

import (
	"errors"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
)

func parse(t *testing.T, payload string) testenv.Claims {
	t.Helper()
	c, err := parseClaims([]byte(payload))
	if err != nil {
		t.Fatal(err)
	}
	return testenv.Claims(c)
}

// The audience is "gateway", which might be a client's id, unless a case has its own.
func TestOnlyAccessTokensPass(t *testing.T) {
	const entra = `"tid": "t", "oid": "o", "ver": "2.0"`
	v, server := newVerifier(t)
	for _, c := range []struct {
		name, headerType, payload string
		passes                    bool
	}{
		{"plain", "JWT", `{}`, true},
		{"plain, with a profile", "JWT", `{"email": "a@example.com", "email_verified": true, "name": "Ada"}`, true},
		{"plain, with a tenant in tid", "JWT", `{"tid": "42"}`, true},
		{"plain, of a session, for a URI", "JWT", `{"aud": "https://example.com/mcp", "sid": "s", "auth_time": 1}`, true},
		{"plain, of a session and a client", "JWT", `{"azp": "agent", "sid": "s"}`, true},
		{"RFC 9068", "application/AT+JWT", `{"auth_time": 1, "azp": "gateway"}`, true},
		{"scopes beside a nonce", "JWT", `{"scope": "openid", "nonce": "n"}`, true},
		{"Entra user", "JWT", `{` + entra + `, "azp": "gateway", "scp": "query", "sid": "s"}`, true},
		{"Entra application", "JWT", `{` + entra + `, "azp": "gateway", "azpacr": "1", "roles": ["r"]}`, true},
		{"Entra v1 application", "JWT", `{"tid": "t", "ver": "1.0", "appid": "a"}`, true},
		{"Keycloak before 25", "JWT", `{"typ": "Bearer", "azp": "gateway", "nonce": "n"}`, true},
		{"Okta", "JWT", `{"cid": "c", "scp": ["query"], "auth_time": 1}`, true},
		{"Cognito", "JWT", `{"token_use": "access", "client_id": "gateway", "auth_time": 1}`, true},

		{"Entra ID token", "JWT", `{` + entra + `, "nonce": "n", "roles": ["r"]}`, false},
		{"Entra ID token without a nonce", "JWT", `{` + entra + `, "roles": ["r"]}`, false},
		{"Keycloak ID token", "JWT", `{"typ": "ID", "azp": "agent", "scope": "openid"}`, false},
		{"Keycloak refresh token", "JWT", `{"typ": "Refresh", "scope": "openid"}`, false},
		{"Okta ID token", "JWT", `{"jti": "ID.x", "amr": ["pwd"], "idp": "i", "auth_time": 1}`, false},
		{"Google ID token", "JWT", `{"azp": "gateway", "email_verified": true}`, false},
		{"Cognito ID token", "JWT", `{"token_use": "id"}`, false},
		{"ID token with scopes", "JWT", `{"at_hash": "h", "scope": "openid"}`, false},
		{"ID token of the hybrid flow", "JWT", `{"c_hash": "h"}`, false},
		{"ID token for a URI", "JWT", `{"aud": "https://example.com/mcp", "nonce": "n"}`, false},
		{"ID token by its header", "id_token+jwt", `{}`, false},
		{"ID token under an access token's header", "at+jwt", `{"token_use": "id"}`, false},
		{"logout token", "logout+jwt", `{}`, false},
	} {
		changes := parse(t, c.payload)
		v.Config.OIDC.Audience = "gateway"
		if audience, ok := changes["aud"].(string); ok {
			v.Config.OIDC.Audience = audience
		}
		_, err := v.Authenticate(t.Context(), server.TypedToken(c.headerType, changes))
		refused := errors.Is(err, ErrInvalid) && strings.HasSuffix(err.Error(), "send the access token")
		if c.passes && err != nil || !c.passes && !refused {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}
