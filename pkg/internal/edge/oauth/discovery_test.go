package oauth

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"log/slog"
	"math/big"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/config"
)

func TestAKeyOutlivesACertificateThatGoRejects(t *testing.T) {
	v, server := newVerifier(t)
	key := server.Key().Key.(*rsa.PrivateKey)
	template := &x509.Certificate{SerialNumber: big.NewInt(0x7a7a7a7a)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	negativeSerial := bytes.Replace(certificate, []byte("\x02\x04zzzz"), []byte("\x02\x04\xfazzz"), 1)
	if _, err := x509.ParseCertificate(negativeSerial); err == nil {
		t.Fatal("Go takes the certificate")
	}
	server.KeyMembers.Store(&testenv.Claims{"x5c": []string{base64.StdEncoding.EncodeToString(negativeSerial)}, "x5t": "not a digest"})
	wantError(t, v, "a token of that key", server.Token(nil), nil)
}

func TestKeysThatAreLeftOutAreLoggedOnce(t *testing.T) {
	v, server := newVerifier(t)
	var log strings.Builder
	v.Issuer.log = slog.New(slog.NewTextHandler(&log, nil))
	server.KeyMembers.Store(&testenv.Claims{"kid": "broken", "n": "!"})
	for range fetchBurst {
		wantError(t, v, "a token of that key", server.Token(nil), ErrUnverified)
	}
	if got := log.String(); strings.Count(got, `key \"broken\"`) != 1 || strings.Count(got, "no usable signing key") != 1 {
		t.Errorf("logged %s", got)
	}
}

func TestSettingsThatCanNeverWork(t *testing.T) {
	const id, entra = "11111111-1111-1111-1111-111111111111", "https://login.microsoftonline.com/"
	for _, c := range []struct{ issuer, audience, want string }{
		{entra + id + "/v2.0", id, ""},
		{entra + id + "/v2.0", "api://" + id, "the API's client id"},
		{entra + "common/v2.0", id, "the tenant's id"},
		{entra + id + "/oauth21/2026-08", id, "TENANT/v2.0"},
		{"https://sts.windows.net/" + id + "/", "api://" + id, ""},
		{"https://acme.okta.com/oauth2/default", "api://default", ""},
		{"https://acme.okta.com", "api://default", "org authorization server"},
		{config.GoogleIssuer, "1-a.apps.googleusercontent.com", ""},
		{config.GoogleIssuer, "https://example.com/mcp", "the OAuth client's id"},
	} {
		err := CheckSettings(&config.OIDC{Issuer: c.issuer, Audience: c.audience})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s for %s: got %v, want %q", c.issuer, c.audience, err, c.want)
		}
	}
}
