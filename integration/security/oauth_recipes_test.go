package security

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

const (
	recipeResource = "https://data.example.com/mcp"
	entraTenant    = "11111111-1111-1111-1111-111111111111"
	entraAPI       = "22222222-2222-2222-2222-222222222222"
	partnerTickets = `"rows":[[2],[3]]`
)

// recipeGateway has the configuration under a heading of docs/guides/oauth.md, with an issuer on loopback.
type recipeGateway struct {
	*fixture.TicketsGateway
	issuer *testenv.IssuerServer
	config string
}

func loadRecipe(t *testing.T, heading string, everyToken testenv.Claims) *recipeGateway {
	t.Helper()
	recipe := regexp.MustCompile("(?s)\n## " + heading + "\n.*?```yaml\n(.*?)```").
		FindStringSubmatch(harness.ProjectText("docs/guides/oauth.md"))[1]
	g := &recipeGateway{TicketsGateway: fixture.NewTicketsGateway(t)}
	base := strings.Replace(fixture.TicketsConfig, "roles:\n", "roles:\n  - {name: analyst, datasets: \"*\"}\n", 1)
	g.WriteFile(t, "config.yaml", base+recipe)
	harness.Run(t, nil, "", "check", "--offline", "--config", g.ConfigPath()).Want(t, 0, "issuer https://.*: not contacted")

	g.config = base + regexp.MustCompile(`(issuer|authorization_server): \S+`).ReplaceAllStringFunc(recipe, func(line string) string {
		key, address, _ := strings.Cut(line, ": ")
		server := testenv.IssuerAt(t, harness.Must(url.Parse(address)).Path, everyToken)
		if key == "issuer" {
			g.issuer = server
		}
		if address == "https://accounts.google.com" {
			return "issuer: " + server.URL + "\n  tokeninfo_url: " + server.URL + "/tokeninfo"
		}
		return key + ": " + server.URL
	})
	g.WriteFile(t, "config.yaml", g.config)
	harness.Run(t, g.Env, "", "check", "--config", g.ConfigPath()).Want(t, 0, "issuer http://127.*: ok; signing keys: 1")
	g.Start(t)
	return g
}

func (g *recipeGateway) change(t *testing.T, pairs ...string) {
	t.Helper()
	g.WriteFile(t, "config.yaml", harness.ReplaceEach(t, g.config, pairs...))
	g.Reload(t, harness.ReloadedLine)
}

// wantAdmitted also checks whom the call's audit line names.
func (g *recipeGateway) wantAdmitted(t *testing.T, token, rows, person string) {
	t.Helper()
	g.WantTickets(t, token, rows)
	audited := g.AuditText()
	if last := audited[max(0, strings.LastIndex(audited, `"event":"tool_call"`)):]; !strings.Contains(last, `"key":"`+person+`","issuer"`) {
		t.Errorf("audited %s, want %s", last, person)
	}
}

// wantRefused also checks that the cause reaches the log, and the token does not.
func (g *recipeGateway) wantRefused(t *testing.T, token string, status int, cause string) {
	t.Helper()
	code := map[int]string{http.StatusUnauthorized: "invalid_token", http.StatusForbidden: "insufficient_scope"}[status]
	g.WantTickets(t, token, fmt.Sprint(status, " ", http.StatusText(status)), `error="`+code+`"`, cause)
	g.Await(t, regexp.MustCompile("a token was refused.*"+regexp.QuoteMeta(cause)))
	if log := g.Output.String(); strings.Contains(log, "eyJ") || strings.Contains(log, token[len(token)-10:]) {
		t.Errorf("the log holds a token:\n%s", log)
	}
}

var entraClaims = testenv.Claims{
	"aud": entraAPI, "ver": "2.0", "tid": entraTenant, "uti": "Qk3n", "oid": "33333333-3333-3333-3333-333333333333",
	"sub": "AAAAAAAAAAAAAAAAAAAAAIkz", "preferred_username": "ada@example.com", "roles": []string{"Data.Analyst"},
}

func TestEntraRecipe(t *testing.T) {
	t.Parallel()
	g := loadRecipe(t, "Entra ID", entraClaims)
	token := func(changes testenv.Claims) string { return g.issuer.TypedToken("JWT", changes) }
	_, metadata := g.Request(t, http.MethodGet, "/.well-known/oauth-protected-resource/mcp", "", "")
	if !strings.Contains(metadata, "/oauth21/") {
		t.Errorf("clients are sent to %s", metadata)
	}

	// One registration is both the API and the client.
	user := token(testenv.Claims{"azp": entraAPI, "azpacr": "0", "scp": "query"})
	g.wantAdmitted(t, user, fixture.AllTickets, "ada@example.com")
	g.wantAdmitted(t, token(testenv.Claims{"azp": entraAPI, "azpacr": "1", "sub": "app", "preferred_username": nil}),
		fixture.AllTickets, "app")
	g.wantRefused(t, token(testenv.Claims{"nonce": "n-0S6"}), 401, "an ID token, since it has a nonce")
	g.wantRefused(t, token(nil), 401, "an ID token, since it has neither")
	g.wantRefused(t, token(testenv.Claims{"azp": entraAPI, "scp": "other"}), 403, "lacks the scope "+recipeResource+"/query;")
	v1 := testenv.Claims{"iss": "https://sts.windows.net/" + entraTenant + "/", "ver": "1.0", "aud": recipeResource, "scp": "query"}
	g.wantRefused(t, token(v1), 401, "set requestedAccessTokenVersion to 2")

	// Naming the person moves no pseudonym.
	g.change(t, "subject_claim: preferred_username", "subject_claim: oid", "role: analyst}", "role: partner}\n  attributes: {tenant: org}")
	partner := token(testenv.Claims{"azp": entraAPI, "scp": "query", "org": "9007199254740993"})
	c := g.Connect(t, partner)
	c.WantRows(t, "SELECT owner FROM tickets WHERE id = 3", `[["`+harness.Pseudonym("partner/oidc:AAAAAAAAAAAAAAAAAAAAAIkz", "Bo")+`"]]`)
	g.wantAdmitted(t, partner, partnerTickets, "33333333-3333-3333-3333-333333333333")
}

func TestEntraGroupsPassNginx(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "nginx")
	g := loadRecipe(t, "Entra ID", entraClaims)
	groups := make([]string, 200)
	for i := range groups {
		groups[i] = fmt.Sprintf("44444444-4444-4444-4444-%012d", i)
	}
	g.change(t, "role_claim: roles", "role_claim: groups", "Data.Analyst", groups[199])
	g.wantRefused(t, g.issuer.Token(testenv.Claims{
		"scp": "query", "_claim_names": testenv.Claims{"groups": "src1"},
		"_claim_sources": testenv.Claims{"src1": testenv.Claims{"endpoint": g.issuer.URL + "/getMemberObjects"}},
	}), 403, "more than 200 groups")

	proxy, transport := fixture.ExampleNginx(t, g.Address(), g.Address())
	token := g.issuer.Token(testenv.Claims{"scp": "query", "groups": groups})
	request := harness.Must(http.NewRequest(http.MethodPost, proxy+"/mcp", strings.NewReader(fixture.TicketsQuery)))
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := transport.RoundTrip(request)
	harness.NoError(t, err)
	defer response.Body.Close()
	if body := string(harness.Must(io.ReadAll(response.Body))); !strings.Contains(body, fixture.AllTickets) {
		t.Errorf("a token of %d bytes got %s %s", len(token), response.Status, body)
	}
}

func TestKeycloakRecipe(t *testing.T) {
	t.Parallel()
	g := loadRecipe(t, "Keycloak", testenv.Claims{
		"aud": []string{recipeResource, "account"}, "sub": "f:5c1e", "typ": "Bearer", "azp": "agent", "sid": "9d", "auth_time": 1,
		"scope": "openid profile warehouse", "preferred_username": "ada", "groups": []string{"/data-team"},
	})
	token := func(changes testenv.Claims) string { return g.issuer.TypedToken("JWT", changes) }
	g.wantAdmitted(t, token(nil), fixture.AllTickets, "ada")
	g.wantAdmitted(t, token(testenv.Claims{"groups": []string{"/partners"}, "tenant": "9007199254740993"}), partnerTickets, "ada")
	service := testenv.Claims{"client_id": "agent", "preferred_username": "service-account-agent", "sid": nil, "auth_time": nil}
	g.wantAdmitted(t, token(service), fixture.AllTickets, "service-account-agent")
	g.wantRefused(t, token(testenv.Claims{"typ": "ID", "scope": nil}), 401, "an ID token")
	g.wantRefused(t, token(testenv.Claims{"aud": "account"}), 401, "expected audience")
	g.wantRefused(t, token(testenv.Claims{"scope": "openid profile"}), 403, "lacks the scope warehouse")

	g.change(t, "/data-team", "data-team")
	g.wantAdmitted(t, token(nil), fixture.AllTickets, "ada")
	g.wantRefused(t, token(testenv.Claims{"groups": []string{"/guests/data-team"}}), 403, "no role")
}

func TestOktaRecipe(t *testing.T) {
	t.Parallel()
	g := loadRecipe(t, "Okta", testenv.Claims{
		"ver": 1, "jti": "AT.x", "aud": recipeResource, "sub": "ada@example.com", "cid": "0oa1", "uid": "00u1", "auth_time": 1,
		"scp": []string{"warehouse"}, "groups": []string{"Everyone", "data-team"},
	})
	g.wantAdmitted(t, g.issuer.Token(nil), fixture.AllTickets, "ada@example.com")
	idToken := testenv.Claims{"jti": "ID.x", "cid": nil, "uid": nil, "scp": nil, "amr": []string{"pwd"}, "idp": "00o1", "at_hash": "fPls"}
	g.wantRefused(t, g.issuer.Token(idToken), 401, "an ID token")
	g.wantRefused(t, g.issuer.Token(testenv.Claims{"scp": []string{"openid"}}), 403, "lacks the scope warehouse;")

	service := g.issuer.Token(testenv.Claims{"sub": "0oa1", "uid": nil, "auth_time": nil, "groups": nil, "team": "data-team"})
	g.wantRefused(t, service, 403, "has no groups claim")
	g.change(t, "role_claim: groups", "role_claim: team")
	g.wantAdmitted(t, service, fixture.AllTickets, "0oa1")
}

func TestGoogleRecipe(t *testing.T) {
	t.Parallel()
	const client = "123456789012-abc.apps.googleusercontent.com"
	g := loadRecipe(t, "Google", testenv.Claims{"aud": client, "sub": "1112", "email": "ada@example.com", "hd": "example.com"})
	accessToken := func(audience, domain, verified string) string {
		return g.issuer.OpaqueToken(testenv.Claims{
			"aud": audience, "azp": audience, "sub": "1112", "exp": strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10),
			"scope": "openid https://www.googleapis.com/auth/userinfo.email",
			"email": "ada@example.com", "email_verified": verified, "hd": domain,
		})
	}
	g.wantAdmitted(t, accessToken(client, "example.com", "true"), fixture.AllTickets, "ada@example.com")
	g.wantRefused(t, accessToken(client, "other.example", "true"), 403, "no role")
	g.wantRefused(t, accessToken("another client", "example.com", "true"), 401, "expected audience")
	g.wantRefused(t, "ya29.never-issued", 401, "Google does not know it")
	g.wantRefused(t, g.issuer.Token(testenv.Claims{"azp": client, "at_hash": "HK6E"}), 401, "an ID token")
	g.wantRefused(t, g.issuer.Token(testenv.Claims{"azp": "1112"}), 401, "an ID token")

	g.change(t, "role_claim: hd", "role_claim: email", "value: example.com", "value: ada@example.com")
	g.wantAdmitted(t, accessToken(client, "", "true"), fixture.AllTickets, "ada@example.com")
	g.wantRefused(t, accessToken(client, "", "false"), 403, "has no email claim")

	before := g.issuer.Lookups.Load()
	g.WantTickets(t, "a-mistyped-key", "401 Unauthorized")
	if g.issuer.Lookups.Load() != before {
		t.Error("a key was sent to the issuer")
	}
}

func TestAnotherIssuersRecipe(t *testing.T) {
	t.Parallel()
	g := loadRecipe(t, "Another issuer", testenv.Claims{"aud": recipeResource, "sub": "ada", "groups": "data-team"})
	g.wantAdmitted(t, g.issuer.Token(nil), fixture.AllTickets, "ada")
	partner := testenv.Claims{"groups": "partners", "org": testenv.Claims{"id": 9007199254740993}}
	g.wantAdmitted(t, g.issuer.Token(partner), partnerTickets, "ada")
	g.wantRefused(t, "2YotnFZFEjr1zCsicMWpAA", 401, "an opaque or encrypted access token")
}

func TestCheckFindsAWrongIssuer(t *testing.T) {
	t.Parallel()
	g := loadRecipe(t, "Another issuer", testenv.Claims{"aud": recipeResource, "sub": "ada", "groups": "data-team"})
	before, _, _ := strings.Cut(g.config, "issuer:")
	at := fmt.Sprintf(`\.yaml:%d:11: the issuer cannot be used: `, 1+strings.Count(before, "\n"))
	for wrong, want := range map[string]string{
		g.issuer.URL + "/":      "it calls itself",
		g.issuer.URL + "/other": ".* answers 404",
		g.issuer.URL + "\n  authorization_server: " + g.issuer.URL + "/other": "its authorization_server: .* answers 404",
	} {
		g.WriteFile(t, "wrong.yaml", harness.ReplaceEach(t, g.config, g.issuer.URL, wrong))
		harness.Run(t, g.Env, "", "check", "--config", filepath.Join(g.Dir, "wrong.yaml")).Want(t, 1, at+want)
	}
	g.issuer.KeyMembers.Store(&testenv.Claims{"use": "enc"})
	harness.Run(t, g.Env, "", "check", "--config", g.ConfigPath()).
		Want(t, 1, at+"it has no usable signing key", `left out: key .*its use is "enc"`)
	g.issuer.Down.Store(true)
	harness.Run(t, g.Env, "", "check", "--config", g.ConfigPath()).Want(t, 1, at+".* answers 503")
	harness.Run(t, nil, "", "check", "--offline", "--config", g.ConfigPath()).Want(t, 0)

	g.issuer.Down.Store(false)
	g.change(t, g.issuer.URL, g.issuer.URL+"/")
	g.wantRefused(t, g.issuer.Token(nil), 401, "it comes from a different provider")
}
