// Package oauth owns access tokens: it checks one against its issuer, and turns
// its claims into a Caller.
package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
)

// algorithms leaves out "none", and HMAC, for which a public key could pass as the secret.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// The errors of Authenticate, with *ForbiddenError. None holds the token, and each may be shown to its bearer.
var (
	ErrInvalid = errors.New("the token is not valid")
	// ErrUnverified is the ErrInvalid that anyone can cause: the issuer does not vouch for the token.
	ErrUnverified = fmt.Errorf("%w", ErrInvalid)
	ErrExpired    = errors.New("the token has expired")
	ErrIssuerDown = errors.New("the token cannot be checked while its issuer is out of reach; try again later")
)

// ForbiddenError says that a valid token's claims give it no access.
type ForbiddenError struct {
	// Subject names the bearer as the audit log does.
	Subject, Reason string
	// MissingScope says that the client, not the operator, can mend it.
	MissingScope bool
}

func (e *ForbiddenError) Error() string { return e.Reason }

// Verifier reads tokens under one configuration.
type Verifier struct {
	Config *config.Config
	Issuer *Issuer
}

// IsToken reports whether a credential has the form of one of the issuer's tokens.
func (v *Verifier) IsToken(credential string) bool {
	return v.isGoogleAccessToken(credential) || strings.Count(credential, ".") == 2
}

// Authenticate returns the bearer of a token.
func (v *Verifier) Authenticate(ctx context.Context, token string) (*auth.Caller, error) {
	verify := v.verifyJWT
	if v.isGoogleAccessToken(token) {
		verify = v.verifyWithGoogle
	}
	c, err := verify(ctx, token)
	if err != nil {
		return nil, err
	}
	return v.caller(c)
}

func (v *Verifier) verifyJWT(ctx context.Context, token string) (claims, error) {
	settings := v.Config.OIDC
	signed, err := jose.ParseSignedCompact(token, algorithms)
	if err != nil {
		return nil, fmt.Errorf("%w: it must be a JWT signed with an RSA, ECDSA or Ed25519 key", ErrUnverified)
	}
	c, err := parseClaims(signed.UnsafePayloadWithoutVerification())
	if err != nil {
		return nil, fmt.Errorf("%w: its payload must be a JSON object", ErrUnverified)
	}
	// No key would help here, so a wrong oidc.issuer must not look like an issuer that is down.
	if err := checkIssuer(c, settings.Issuer); err != nil {
		return nil, err
	}
	if err := v.Issuer.verify(ctx, signed); err != nil {
		return nil, err
	}
	header := signed.Signatures[0].Header
	headerType, _ := header.ExtraHeaders[jose.HeaderType].(string)
	if err := requireAccessToken(headerType, c, settings); err != nil {
		return nil, fmt.Errorf("%w: %w; send the access token", ErrInvalid, err)
	}
	// go-oidc gets only what it is to check, since it holds the other claims to the rules of ID tokens.
	checked, err := json.Marshal(claims{"aud": c["aud"], "exp": c["exp"], "nbf": c["nbf"]}.withoutNulls())
	if err != nil {
		return nil, err
	}
	rules := &oidc.Config{ClientID: settings.Audience, SkipIssuerCheck: true, SupportedSigningAlgs: []string{header.Algorithm}}
	_, err = oidc.NewVerifier(settings.Issuer, verifiedPayload(checked), rules).Verify(ctx, token)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return nil, ErrExpired
	} else if err != nil {
		return nil, fmt.Errorf("%w: %s", ErrInvalid, strings.TrimPrefix(err.Error(), "oidc: "))
	}
	return c, nil
}

func checkIssuer(c claims, want string) error {
	got := c.text("iss")
	if got == want {
		return nil
	}
	hint := ""
	if c.text("ver") == "1.0" && strings.HasSuffix(want, "/v2.0") {
		hint = "; it is a v1 token of Entra ID, so set requestedAccessTokenVersion to 2 in the manifest of the API's app registration"
	}
	return fmt.Errorf("%w: it comes from a different provider: its iss is %.150q, and oidc.issuer is %q%s", ErrUnverified, got, want, hint)
}

// verifiedPayload hands go-oidc a payload whose signature is checked. From a key set
// that did the checking, it would pass on only the text of an error.
type verifiedPayload []byte

func (payload verifiedPayload) VerifySignature(context.Context, string) ([]byte, error) {
	return payload, nil
}
