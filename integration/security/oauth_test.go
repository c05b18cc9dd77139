package security

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

const signInURL = "https://gateway.example"

func signInConfig(issuer *testenv.IssuerServer, publicURL string) string {
	return fixture.TicketsConfig + "server: {public_url: '" + publicURL + "'}\noidc:\n  issuer: " + issuer.URL + "\n  audience: " +
		publicURL + `/mcp
  scopes: [tickets.read]
  roles: [{value: partners, role: partner}, {value: data-team, role: staff}]
  attributes: {tenant: org}
`
}

// partnerIssuer signs in a user whose subject is also the name of a key.
func partnerIssuer(t *testing.T) *testenv.IssuerServer {
	return testenv.Issuer(t, testenv.Claims{
		"sub": "globex", "aud": signInURL + "/mcp", "scope": "tickets.read", "groups": []string{"data-team", "partners"},
		"org": json.Number("9007199254740993"),
	})
}

// browse plays a user who is signed in at the issuer already.
func browse(ctx context.Context, to *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	response, err := http.DefaultTransport.RoundTrip(harness.Must(http.NewRequestWithContext(ctx, http.MethodGet, to.URL, nil)))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	back := harness.Must(response.Location()).Query()
	return &auth.AuthorizationResult{Code: back.Get("code"), State: back.Get("state")}, nil
}

func TestAClientSignsInWithNothingButTheAddress(t *testing.T) {
	t.Parallel()
	issuer, g := partnerIssuer(t), fixture.NewTicketsGateway(t)
	g.WriteFile(t, "keys.yaml", "")
	g.WriteFile(t, "config.yaml", signInConfig(issuer, signInURL))
	g.Start(t)
	g.WriteFile(t, "config.yaml", signInConfig(issuer, g.URL))
	g.Reload(t, harness.ReloadedLine)

	handler := harness.Must(auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		PreregisteredClient: &oauthex.ClientCredentials{ClientID: "agent"}, RedirectURL: g.URL + "/unvisited", AuthorizationCodeFetcher: browse,
	}))
	c := harness.Dial(t, &mcp.StreamableClientTransport{Endpoint: g.URL + "/mcp", OAuthHandler: handler})
	scope := "partner/oidc:globex"
	c.WantRows(t, "SELECT * FROM tickets ORDER BY id", `[[2,"`+harness.Pseudonym(scope, "Ada")+`"],[3,"`+harness.Pseudonym(scope, "Bo")+`"]]`)
	if line := g.AuditText(); !strings.Contains(line, `"key":"globex","issuer":"`+issuer.URL+`"`) {
		t.Errorf("audited %s", line)
	}
}

func TestTokensThatAreRefused(t *testing.T) {
	t.Parallel()
	issuer, g := partnerIssuer(t), fixture.NewTicketsGateway(t)
	g.WriteFile(t, "config.yaml", signInConfig(issuer, signInURL))
	g.Start(t)
	const (
		challenge = `Bearer realm="warehouse-mcp", resource_metadata="` + signInURL +
			`/.well-known/oauth-protected-resource/mcp", scope="tickets.read"`
		invalid   = challenge + `, error="invalid_token"`
		forbidden = challenge + `, error="insufficient_scope"`
	)
	key, encode := issuer.Key(), base64.RawURLEncoding.EncodeToString
	hmac := jose.JSONWebKey{KeyID: key.KeyID, Algorithm: "HS256", Key: harness.Must(x509.MarshalPKIXPublicKey(key.Public().Key))}
	stranger := partnerIssuer(t).Key()
	stranger.KeyID = key.KeyID
	expired := issuer.Token(testenv.Claims{"exp": time.Now().Add(-time.Second).Unix()})
	for token, want := range map[string][]string{
		issuer.Token(testenv.Claims{"aud": "https://other.example/mcp"}): {"401 Unauthorized", invalid, "audience"},
		issuer.Token(testenv.Claims{"iss": issuer.URL + "2"}):            {"401 Unauthorized", invalid, "different provider"},
		expired: {"401 Unauthorized", invalid, "expired"},
		encode([]byte(`{"alg":"none"}`)) + "." + encode(issuer.Payload(nil)) + ".": {"401 Unauthorized", invalid, "must be a JWT signed"},
		issuer.TokenBy(hmac, nil):                                 {"401 Unauthorized", invalid, "must be a JWT signed"},
		issuer.TokenBy(stranger, nil):                             {"401 Unauthorized", invalid, "none of the issuer's keys"},
		issuer.Token(testenv.Claims{"groups": []string{"sales"}}): {"403 Forbidden", forbidden, "no role"},
		issuer.Token(testenv.Claims{"org": nil}):                  {"403 Forbidden", forbidden, "claim org"},
		issuer.Token(testenv.Claims{"org": "1 OR true"}):          {"not_allowed"},
	} {
		g.WantTickets(t, token, want...)
	}

	harness.Eventually(t, "failed logins to be rate-limited", func() bool {
		return strings.Contains(g.AskTickets("a.wrong.token"), "429 Too Many")
	})
	g.WantTickets(t, "", "401 Unauthorized", challenge+"]")
	g.WantTickets(t, expired, "401 Unauthorized", invalid)
	g.WantTickets(t, issuer.Token(nil), `"rows":[[2],[3]]`)
	g.Stop(t)
	text := g.Output.String() + g.AuditText()
	if strings.Contains(text, "eyJ") || !strings.Contains(text, `"reason":"unmapped_token","key":"globex"`) {
		t.Errorf("logged and audited:\n%s", text)
	}
}

func TestKeysWorkBesideTokensAndWithoutTheIssuer(t *testing.T) {
	t.Parallel()
	issuer, g := partnerIssuer(t), fixture.NewTicketsGateway(t)
	issuer.Down.Store(true)
	g.WriteFile(t, "config.yaml", strings.Replace(signInConfig(issuer, signInURL), "100000", "1", 1))
	g.Start(t).WantTickets(t, "globex", `"rows":[[2],[3]]`)
	g.WantTickets(t, "globex", "429 Too Many")
	token := issuer.Token(nil)
	g.WantTickets(t, token, "503 Service Unavailable", "Retry-After")

	issuer.Down.Store(false)
	harness.Eventually(t, "the subject's own request", func() bool {
		reply := g.AskTickets(token)
		if strings.Contains(reply, "429 Too Many") {
			t.Fatal("the subject shares the rate of the key with its name")
		}
		return strings.Contains(reply, `"rows":[[2],[3]]`)
	})
	g.WantTickets(t, token, "429 Too Many")
}
