package oauth

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/config"
)

func newVerifier(t *testing.T) (*Verifier, *testenv.IssuerServer) {
	server := testenv.Issuer(t, testenv.Claims{"sub": "ada", "aud": "gateway", "groups": "staff"})
	cfg := &config.Config{
		Roles: []config.Role{{Name: "analyst"}, {Name: "partner"}},
		OIDC: &config.OIDC{Issuer: server.URL, Audience: "gateway", RoleClaim: "groups", Roles: []config.OIDCRole{
			{Values: []string{"partners"}, Role: "partner", Attributes: []config.ClaimedAttribute{
				{Name: "tenant", Claim: "org.id"}, {Name: "regions", Claim: "https://example.com/regions", List: true},
			}},
			{Values: []string{"staff"}, Role: "analyst"},
		}},
	}
	return &Verifier{Config: cfg, Issuer: NewIssuer(server.URL, slog.New(slog.DiscardHandler))}, server
}

func wantError(t *testing.T, v *Verifier, what, token string, want error) {
	t.Helper()
	if _, err := v.Authenticate(t.Context(), token); !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func TestClaims(t *testing.T) {
	v, server := newVerifier(t)
	partner := func(id, regions string) string {
		return `{"groups": ["staff", "partners"], "org": {"id": ` + id + `}, "https://example.com/regions": ` + regions + `}`
	}
	for changes, want := range map[string]string{
		`{}`:                            "oidc:ada analyst map[]",
		`{"aud": ["other", "gateway"]}`: "oidc:ada analyst",
		`{"groups": [7, {}, "staff"]}`:  "oidc:ada analyst",
		`{"sub": "oidc:Zoë"}`:           "oidc:oidc:Zoë analyst",
		`{"groups": "former staff"}`:    "no role",
		`{"groups": ["Staff"]}`:         "no role",
		`{"groups": null}`:              "no role",
		`{"sub": null}`:                 "its sub",
		`{"sub": "a\nb"}`:               "its sub",
		`{"exp": null}`:                 "expired",
		`{"aud": null}`:                 "audience",
		`{"nbf": 99999999999}`:          "not before",
		partner(`9007199254740993`, `["EU", 1.10, true]`): "partner map[regions:{true [EU 1.10 true]} tenant:{false [9007199254740993]}]",
		partner(`"O'Brien"`, `"EU"`):                      "regions:{true [EU]} tenant:{false [O'Brien]}",
		partner(`1`, `[]`):                                "regions:{true []}",
		partner(`null`, `[]`):                             "one value in the claim org.id",
		partner(`""`, `[]`):                               "one value",
		partner(`[1, 2]`, `[]`):                           "one value",
		partner(`"1\u0000"`, `[]`):                        "one value",
		partner(`1`, `null`):                              "a list of values",
		partner(`1`, `["EU", null]`):                      "a list of values",
	} {
		var claims testenv.Claims
		decoder := json.NewDecoder(strings.NewReader(changes))
		decoder.UseNumber()
		if err := decoder.Decode(&claims); err != nil {
			t.Fatal(err)
		}
		caller, err := v.Authenticate(t.Context(), server.Token(claims))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintln(caller.Name, caller.Role.Name, caller.Attributes)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", changes, got, want)
		}
	}
	v.Config.OIDC.RoleClaim = "scope"
	wantError(t, v, "a role from a scope", server.Token(testenv.Claims{"scope": "openid staff"}), nil)
}

func TestKeysRotate(t *testing.T) {
	v, server := newVerifier(t)
	server.OnlyRFC8414.Store(true)
	first := server.Token(nil)
	wantError(t, v, "the first key", first, nil)
	server.Rotate()
	second := server.Token(nil)
	wantError(t, v, "a new key", second, nil)
	wantError(t, v, "a replaced key", first, ErrInvalid)

	v.Issuer.fetches.SetLimit(rate.Inf)
	server.Rotate()
	v.Issuer.state.fetched = time.Now().Add(-maxKeyAge)
	wantError(t, v, "a key withdrawn with no token of its successor", second, ErrInvalid)
}

func TestUnknownKeysDoNotHammerTheIssuer(t *testing.T) {
	v, server := newVerifier(t)
	server.Rotate()
	key, began := server.Key(), time.Now()
	for i := range 100 {
		key.KeyID = fmt.Sprint("unknown ", i)
		wantError(t, v, key.KeyID, server.TokenBy(key, nil), ErrInvalid)
	}
	if got, most := server.KeyFetches.Load(), fetchBurst+int64(time.Since(began)/fetchPause); got > most {
		t.Errorf("%d fetches, want at most %d", got, most)
	}
	wantError(t, v, "a valid token", server.Token(nil), nil)
}

func TestAnIssuerThatIsDown(t *testing.T) {
	v, server := newVerifier(t)
	token := server.Token(nil)
	server.Down.Store(true)
	wantError(t, v, "before any key is known", token, ErrIssuerDown)
	server.Down.Store(false)
	wantError(t, v, "once it is back", token, nil)
	server.Down.Store(true)
	v.Issuer.state.fetched = time.Now().Add(-maxKeyAge)
	wantError(t, v, "with the keys known so far", token, nil)
}

func TestDiscoveryIsStrict(t *testing.T) {
	_, server := newVerifier(t)
	if _, err := discover(t.Context(), server.URL+"/"); err == nil || !strings.Contains(err.Error(), "must match") {
		t.Errorf("another spelling of the issuer: %v", err)
	}
	request := httptest.NewRequest(http.MethodGet, server.URL+"/keys", nil)
	if response, err := (noDowngrade{"https://login.example.com"}).RoundTrip(request); err == nil {
		response.Body.Close()
		t.Error("an https issuer's keys came over http")
	}
}
