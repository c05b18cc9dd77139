package oauth

import (
	"fmt"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"warehouse-mcp/integration/testenv"
)

func newGoogleVerifier(t *testing.T) (*Verifier, *testenv.IssuerServer) {
	v, server := newVerifier(t)
	v.Config.OIDC.TokenInfoURL, v.Config.OIDC.RoleClaim = server.URL+"/tokeninfo", "hd"
	return v, server
}

func googleClaims(life time.Duration) testenv.Claims {
	return testenv.Claims{"aud": "gateway", "sub": "1", "hd": "staff", "exp": fmt.Sprint(time.Now().Add(life).Unix())}
}

// age makes what Google has said that much older.
func (t *tokenInfo) age(by time.Duration) {
	for id, old := range t.answers {
		t.answers[id] = answer{old.claims, old.asked.Add(-by), old.expires.Add(-by)}
	}
}

func TestGooglesAnswerIsKeptForAWhile(t *testing.T) {
	v, server := newGoogleVerifier(t)
	token, revoked := server.OpaqueToken(googleClaims(time.Hour)), server.OpaqueToken(googleClaims(time.Hour))
	for range 3 {
		wantError(t, v, "a token", token, nil)
		wantError(t, v, "another", revoked, nil)
	}
	if got := server.Lookups.Load(); got != 2 {
		t.Errorf("%d lookups of two tokens", got)
	}
	wantError(t, v, "an expired token", server.OpaqueToken(googleClaims(-time.Second)), ErrExpired)
	v.Config.OIDC.Audience = "other"
	wantError(t, v, "a known token, under another audience", token, ErrInvalid)
	v.Config.OIDC.Audience = "gateway"

	server.Revoke(revoked)
	v.Issuer.google.age(maxAnswerAge)
	wantError(t, v, "a revoked token", revoked, ErrInvalid)
	server.Down.Store(true)
	wantError(t, v, "a known token while Google is down", token, nil)
	wantError(t, v, "a revoked token while Google is down", revoked, ErrIssuerDown)
	v.Issuer.google.age(time.Hour)
	wantError(t, v, "a known token past its end", token, ErrExpired)
}

func TestUnknownTokensDoNotHammerGoogle(t *testing.T) {
	v, server := newGoogleVerifier(t)
	v.Issuer.google.lookups = rate.NewLimiter(rate.Every(time.Hour), 2)
	token := server.OpaqueToken(googleClaims(time.Hour))
	wantError(t, v, "a token", token, nil)
	wantError(t, v, "an unknown token", "ya29.a", ErrUnverified)
	wantError(t, v, "one too many", "ya29.b", ErrIssuerDown)
	v.Issuer.google.age(maxAnswerAge)
	wantError(t, v, "the known token", token, nil)
	if got := server.Lookups.Load(); got != 2 {
		t.Errorf("%d lookups, want 2", got)
	}
}
