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

// door holds the checks of a site's callers.
type door struct {
	*Edge
	Site
	// challenge starts each WWW-Authenticate header.
	challenge string
}

func (d door) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		clientIP := middleware.GetClientIP(r.Context())
		caller, err := d.caller(r)
		if err != nil {
			d.refuseLogin(w, r, clientIP, err)
			return
		}
		request := auth.Request{Caller: caller, ID: requestID(w), ClientIP: clientIP}
		next.ServeHTTP(w, r.WithContext(auth.WithRequest(r.Context(), request)))
	})
}

// caller prefers X-Api-Key, since a proxy in front may use Authorization for
// its own ends.
func (d door) caller(r *http.Request) (*auth.Caller, error) {
	if key := r.Header.Get("X-Api-Key"); key != "" {
		return d.Keyring.Authenticate(key, time.Now())
	}
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if credential = strings.TrimSpace(credential); credential == "" || !strings.EqualFold(scheme, "Bearer") {
		return nil, errNoKey
	}
	caller, err := d.Keyring.Authenticate(credential, time.Now())
	if !errors.Is(err, auth.ErrUnknownKey) || d.Tokens == nil {
		return caller, err
	}
	if !d.Tokens.IsToken(credential) {
		return nil, errNotAToken
	}
	return d.Tokens.Authenticate(r.Context(), credential)
}

// loginFailure is how a refused credential is answered and counted.
type loginFailure struct {
	status int
	// code is the challenge's error, and reason and name are for the audit log.
	code, reason, name string
	// braked is false for a step of signing in. Many users of a hosted client
	// share one address, and each needs the challenge to go on.
	braked bool
	// ofToken says that the cause goes to the log, since the reason alone does not tell what to mend.
	ofToken bool
}

func failureOf(err error) loginFailure {
	const invalid = "invalid_token"
	if expired, ok := errors.AsType[*auth.ExpiredError](err); ok {
		return loginFailure{status: http.StatusUnauthorized, code: invalid, reason: "expired_key", name: expired.Name, braked: true}
	}
	if forbidden, ok := errors.AsType[*oauth.ForbiddenError](err); ok {
		reason := "unmapped_token"
		if forbidden.MissingScope {
			reason = "missing_scope"
		}
		return loginFailure{status: http.StatusForbidden, code: "insufficient_scope", reason: reason, name: forbidden.Subject, ofToken: true}
	}
	switch {
	case errors.Is(err, errNoKey):
		return loginFailure{status: http.StatusUnauthorized, reason: "no_key"}
	case errors.Is(err, oauth.ErrExpired):
		return loginFailure{status: http.StatusUnauthorized, code: invalid, reason: "expired_token", ofToken: true}
	case errors.Is(err, oauth.ErrIssuerDown):
		// A 401 would make the client drop a token that may be good.
		return loginFailure{status: http.StatusServiceUnavailable, reason: "issuer_down", ofToken: true}
	case errors.Is(err, oauth.ErrInvalid):
		return loginFailure{status: http.StatusUnauthorized, code: invalid, reason: "invalid_token", braked: true, ofToken: true}
	}
	mayBeToken := errors.Is(err, errNotAToken)
	return loginFailure{status: http.StatusUnauthorized, code: invalid, reason: "unknown_key", braked: true, ofToken: mayBeToken}
}

func (d door) refuseLogin(w http.ResponseWriter, r *http.Request, clientIP string, err error) {
	failure := failureOf(err)
	d.Metrics.FailedLogin()
	d.Audit.FailedLogin(clientIP, failure.reason, failure.name)
	if failure.ofToken {
		d.refusals.log(d.Logger, err, failure, clientIP, requestID(w))
	}
	switch {
	case failure.braked && !d.Logins.AllowFailure(w, r, clientIP):
		refuse(w, http.StatusTooManyRequests, "too many failed logins from this address; "+err.Error())
		return
	case failure.status == http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "5")
	case failure.code == "":
		w.Header().Set("WWW-Authenticate", d.challenge)
	default:
		w.Header().Set("WWW-Authenticate", d.challenge+`, error="`+failure.code+`"`)
	}
	refuse(w, failure.status, err.Error())
}

func (d door) limitRate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller := auth.RequestFrom(r.Context()).Caller
		perMinute := caller.Limits.RequestsPerMinute
		if d.Keys.Allow(d.Redis, w, r, caller.Name, perMinute) {
			next.ServeHTTP(w, r)
			return
		}
		d.Metrics.Throttled(caller.Role.Name)
		d.Audit.Throttled(caller.KeyOrSubject(), caller.Issuer, caller.Role.Name)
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
