// Package oauth owns access tokens: it checks one against its issuer's signing
// keys, and turns its claims into a Caller.
package oauth

import (
	"context"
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

// The errors of Authenticate, with *ForbiddenError. Each may be shown to the token's bearer.
var (
	ErrInvalid    = errors.New("the token is not valid")
	ErrExpired    = errors.New("the token has expired")
	ErrIssuerDown = errors.New("the token cannot be checked while its issuer is out of reach; try again later")
)

// ForbiddenError says that a valid token's claims give it no access.
type ForbiddenError struct{ Subject, Reason string }

func (e *ForbiddenError) Error() string { return e.Reason }

// Verifier reads tokens under one configuration.
type Verifier struct {
	Config *config.Config
	Issuer *Issuer
}

// IsToken reports whether a credential has the form of a JWT.
func IsToken(credential string) bool { return strings.Count(credential, ".") == 2 }

// Authenticate returns the bearer of a token.
func (v *Verifier) Authenticate(ctx context.Context, token string) (*auth.Caller, error) {
	signed, err := jose.ParseSignedCompact(token, algorithms)
	if err != nil {
		return nil, fmt.Errorf("%w: it must be a JWT signed with an RSA, ECDSA or Ed25519 key", ErrInvalid)
	}
	payload, err := v.Issuer.verify(ctx, signed)
	if err != nil {
		return nil, err
	}
	settings := &oidc.Config{ClientID: v.Config.OIDC.Audience, SupportedSigningAlgs: []string{signed.Signatures[0].Header.Algorithm}}
	_, err = oidc.NewVerifier(v.Config.OIDC.Issuer, verified(payload), settings).Verify(ctx, token)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return nil, ErrExpired
	} else if err != nil {
		return nil, fmt.Errorf("%w: %s", ErrInvalid, strings.TrimPrefix(err.Error(), "oidc: "))
	}
	return v.caller(payload)
}

// verified hands go-oidc a payload whose signature is checked. From a key set
// that did the checking, it would pass on only the text of an error.
type verified []byte

func (payload verified) VerifySignature(context.Context, string) ([]byte, error) { return payload, nil }
