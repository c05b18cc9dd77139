package httpapi

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5/middleware"

	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/edge/oauth"
)

const plainChallenge = `Bearer realm="warehouse-mcp"`

var (
	errNoKey     = errors.New("send a key in the header 'Authorization: Bearer KEY' or 'X-Api-Key: KEY'")
	errNotAToken = fmt.Errorf("%w, and it is no signed JWT; an opaque or encrypted access token cannot be checked", auth.ErrUnknownKey)
)

// authenticator turns a request's credential into a caller, and applies the rate limits.
type authenticator struct {
	*Edge
	Site
	// challenge starts each WWW-Authenticate header.
	challenge string
}

func (a authenticator) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		clientIP := middleware.GetClientIP(r.Context())
		caller, err := a.caller(r)
		if err != nil {
			a.refuseLogin(w, clientIP, err)
			return
		}
		request := auth.Request{Caller: caller, ID: requestID(w), ClientIP: clientIP}
		next.ServeHTTP(w, r.WithContext(auth.WithRequest(r.Context(), request)))
	})
}

// caller prefers X-Api-Key, since a proxy in front may use Authorization for
// its own ends.
func (a authenticator) caller(r *http.Request) (*auth.Caller, error) {
	if key := r.Header.Get("X-Api-Key"); key != "" {
		return a.Keyring.Authenticate(key, time.Now())
	}
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if credential = strings.TrimSpace(credential); credential == "" || !strings.EqualFold(scheme, "Bearer") {
		return nil, errNoKey
	}
	caller, err := a.Keyring.Authenticate(credential, time.Now())
	if !errors.Is(err, auth.ErrUnknownKey) || a.Tokens == nil {
		return caller, err
	}
	if !a.Tokens.IsToken(credential) {
		return nil, errNotAToken
	}
	return a.Tokens.Authenticate(r.Context(), credential)
}

// loginFailure is how a refused credential is answered and counted.
type loginFailure struct {
	status int
	// code is the error in the WWW-Authenticate header.
	code string
	// reason and name are for the audit log.
	reason, name string
	// countsAsFailedLogin applies the limit by address. It is false for a normal step of signing in:
	// many users of a hosted client share one address, and each needs the challenge to go on.
	countsAsFailedLogin bool
	// logsCause is set for a token, where the reason alone does not tell the operator what to mend.
	logsCause bool
}

func failureOf(err error) loginFailure {
	invalid := loginFailure{status: http.StatusUnauthorized, code: "invalid_token", countsAsFailedLogin: true}
	if expired, ok := errors.AsType[*auth.ExpiredError](err); ok {
		invalid.reason, invalid.name = "expired_key", expired.Name
		return invalid
	}
	if forbidden, ok := errors.AsType[*oauth.ForbiddenError](err); ok {
		reason := "unmapped_token"
		if forbidden.MissingScope {
			reason = "missing_scope"
		}
		return loginFailure{status: http.StatusForbidden, code: "insufficient_scope", reason: reason, name: forbidden.Subject, logsCause: true}
	}
	switch {
	case errors.Is(err, errNoKey):
		return loginFailure{status: http.StatusUnauthorized, reason: "no_key"}
	case errors.Is(err, oauth.ErrExpired):
		return loginFailure{status: http.StatusUnauthorized, code: invalid.code, reason: "expired_token", logsCause: true}
	case errors.Is(err, oauth.ErrIssuerDown):
		// A 401 would make the client drop a token that may be good.
		return loginFailure{status: http.StatusServiceUnavailable, reason: "issuer_down", logsCause: true}
	case errors.Is(err, oauth.ErrInvalid):
		invalid.reason, invalid.logsCause = "invalid_token", true
	default:
		// Where tokens are accepted, an unknown key may be an opaque token.
		invalid.reason, invalid.logsCause = "unknown_key", errors.Is(err, errNotAToken)
	}
	return invalid
}

func (a authenticator) refuseLogin(w http.ResponseWriter, clientIP string, err error) {
	failure := failureOf(err)
	a.Metrics.FailedLogin()
	a.Audit.FailedLogin(clientIP, failure.reason, failure.name)
	if failure.logsCause {
		a.tokenRefusals.log(a.Logger, err, failure, clientIP, requestID(w))
	}
	switch {
	case failure.countsAsFailedLogin && !a.failedLogins.AllowFailure(w.Header(), clientIP):
		refuse(w, http.StatusTooManyRequests, "too many failed logins from this address; "+err.Error())
		return
	case failure.status == http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "5")
	case failure.code == "":
		w.Header().Set("WWW-Authenticate", a.challenge)
	default:
		w.Header().Set("WWW-Authenticate", a.challenge+`, error="`+failure.code+`"`)
	}
	refuse(w, failure.status, err.Error())
}

func (a authenticator) limitRate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller := auth.RequestFrom(r.Context()).Caller
		perMinute := caller.Limits.RequestsPerMinute
		if a.keyRates.Allow(a.Redis, w.Header(), caller.Name, perMinute) {
			next.ServeHTTP(w, r)
			return
		}
		a.Metrics.Throttled(caller.Role.Name)
		a.Audit.Throttled(caller.KeyOrSubject(), caller.Issuer, caller.Role.Name)
		refuse(w, http.StatusTooManyRequests, fmt.Sprintf("this key is past its limit of %d requests a minute", perMinute))
	})
}

func requireMonitoring(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !auth.RequestFrom(r.Context()).Caller.Role.Monitoring {
			refuse(w, http.StatusForbidden, "metrics need a key whose role has monitoring: true")
			return
		}
		next.ServeHTTP(w, r)
	})
}
